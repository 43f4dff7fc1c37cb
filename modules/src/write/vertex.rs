//! The vertex shader that goes with every fragment program.

use rspirv::binary::Assemble;
use rspirv::dr::Builder;
use rspirv::spirv::{AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, MemoryModel, Op, StorageClass};

use super::code::Code;
use super::frame::{IN_ORDER, begin_main};

/// Its first three vertices make one triangle over the whole framebuffer, so that no quad lies on an edge.
/// In a strip, the triangle of the fourth is out of sight.
pub fn vertex_shader() -> Vec<u32> {
    let mut builder = Builder::new();
    builder.set_version(1, 0);
    builder.capability(Capability::Shader);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let main = builder.id();
    builder.entry_point(ExecutionModel::Vertex, main, "main", []);
    let mut code = Code::new(builder);
    let float = code.builder.type_float(32, None);
    let quadruple = code.builder.type_vector(float, 4);
    let position = code.global(StorageClass::Output, quadruple);
    code.builder.decorate(position, Decoration::BuiltIn, [BuiltIn::Position.into()]);
    let [near, far, zero, one] =
        [-1.0, 4.0, 0.0, 1.0].map(|value: f32| code.builder.constant_bit32(float, value.to_bits()));
    let (variable, _) = code.built_in(BuiltIn::VertexIndex, code.uint);

    begin_main(&mut code.builder, main);
    code.builder.begin_block(None).expect(IN_ORDER);
    let vertex = code.load(variable);
    let [x, y] = [1, 2].map(|bit| {
        let operands = [code.compute_with(Op::BitwiseAnd, vertex, bit), code.number(0)];
        let is_near = code.typed(Op::IEqual, code.boolean, &operands);
        code.typed(Op::Select, float, &[is_near, near, far])
    });
    let corner = code.typed(Op::CompositeConstruct, quadruple, &[x, y, zero, one]);
    code.store(position, corner);
    code.builder.ret().expect(IN_ORDER);
    code.builder.end_function().expect(IN_ORDER);
    code.builder.module().assemble()
}
