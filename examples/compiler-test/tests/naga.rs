use spirv_bmc_modules::Skeleton;
use spirv_bmc_search::{Mode, Scope, Search};

#[test]
fn naga_parses_every_valid_cfg_of_up_to_6_blocks() {
    let search = Search::over(Scope { blocks: 1..=6, switch_targets: 2, ..Scope::default() });
    let tried = search.for_each_valid(|cfg| {
        let module = Skeleton::new(&cfg, "vulkan1.0".parse().unwrap(), Mode::Shader).unwrap();
        if let Err(error) = naga::front::spv::parse_u8_slice(&module.bytes(), &Default::default()) {
            panic!("{cfg}: {error}");
        }
    });
    assert_eq!(tried, Ok(393_202));
}
