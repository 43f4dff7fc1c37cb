//! What the HTML pages have in common.

use maud::{DOCTYPE, Markup, PreEscaped, html};

/// A drawing, which has escaped its own text, as one element. Its ids must be its own in the page.
pub fn inlined(svg: &str, number: usize) -> Markup {
    let element = svg[svg.find("<svg").unwrap_or(0)..].to_string();
    PreEscaped(
        [" id=\"", "url(#"].iter().fold(element, |svg, lead| svg.replace(lead, &format!("{lead}drawing-{number}-"))),
    )
}

/// A page that needs no other file.
pub fn page(title: &str, content: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { h1 { (title) } (content) }
        }
    };
    page.into_string() + "\n"
}
