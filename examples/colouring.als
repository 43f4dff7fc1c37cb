/** The valid CFGs whose blocks can be given two colours so that each branch changes colour. */
module colouring
open spirv

enum Colour { Red, Green }
one sig Painter { colour: Block -> one Colour }

pred alternates { all from: Block, to: from.branches | Painter.colour[from] != Painter.colour[to] }

pred Valid { spirv/Valid and alternates }

run with_a_loop { Valid and Block in reachable and some LoopHeader } for 4 Block
