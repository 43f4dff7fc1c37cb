//! Each instruction of the interpreter, which is the oracle for compilers.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use rspirv::spirv::{self, BuiltIn, Decoration, Op, StorageClass, Word};
use spirv_bmc_modules::{Cases, Dispatch, Fault, OUTPUT_BINDING, interpret};

/// A compute shader under construction, with an output buffer.
struct TestShader {
    builder: Builder,
    uint: Word,
    boolean: Word,
    output: Word,
}

impl TestShader {
    fn new(local_size: u32) -> TestShader {
        let mut builder = Builder::new();
        builder.capability(spirv::Capability::Shader);
        builder.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
        let uint = builder.type_int(32, 0);
        let boolean = builder.type_bool();
        let words = builder.type_runtime_array(uint);
        let buffer = builder.type_struct([words]);
        let pointer = builder.type_pointer(None, StorageClass::Uniform, buffer);
        let output = builder.variable(pointer, None, StorageClass::Uniform, None);
        builder.decorate(output, Decoration::Binding, [OUTPUT_BINDING.into()]);
        let void = builder.type_void();
        let signature = builder.type_function(void, []);
        let main = builder.begin_function(void, None, spirv::FunctionControl::NONE, signature).unwrap();
        builder.entry_point(spirv::ExecutionModel::GLCompute, main, "main", []);
        builder.execution_mode(main, spirv::ExecutionMode::LocalSize, [local_size, 1, 1]);
        builder.begin_block(None).unwrap();
        TestShader { builder, uint, boolean, output }
    }

    /// `None` is an undefined value.
    fn number(&mut self, value: Option<u32>) -> Word {
        match value {
            Some(value) => self.builder.constant_bit32(self.uint, value),
            None => self.builder.undef(self.uint, None),
        }
    }

    fn truth(&mut self, value: u32) -> Word {
        if value == 1 { self.builder.constant_true(self.boolean) } else { self.builder.constant_false(self.boolean) }
    }

    fn apply(&mut self, op: Op, of_type: Word, operands: &[Word]) -> Word {
        let id = self.builder.id();
        let instruction =
            Instruction::new(op, Some(of_type), Some(id), operands.iter().map(|&id| Operand::IdRef(id)).collect());
        self.builder.insert_into_block(InsertPoint::End, instruction).unwrap();
        id
    }

    fn as_number(&mut self, truth: Word) -> Word {
        let choices = [truth, self.number(Some(1)), self.number(Some(0))];
        self.apply(Op::Select, self.uint, &choices)
    }

    fn store(&mut self, index: Word, value: Word) {
        let pointer = self.builder.type_pointer(None, StorageClass::Uniform, self.uint);
        let chain = [self.output, self.number(Some(0)), index];
        let place = self.apply(Op::AccessChain, pointer, &chain);
        self.builder.store(place, value, None, []).unwrap();
    }

    fn run(mut self, words: usize) -> Result<Vec<u32>, Fault> {
        self.builder.ret().unwrap();
        self.builder.end_function().unwrap();
        let dispatch = Dispatch { workgroups: 1, stride: 1, input: vec![0; words], ..Dispatch::default() };
        interpret(&self.builder.module().assemble(), &dispatch, Cases::default(), None).map(|buffers| buffers.output)
    }

    fn output(mut self, value: Word) -> Result<u32, Fault> {
        let first = self.number(Some(0));
        self.store(first, value);
        self.run(1).map(|output| output[0])
    }
}

/// The result of an instruction on numbers, or `None` if it is undefined.
fn arithmetic(op: Op, operands: &[Option<u32>]) -> Option<u32> {
    let mut shader = TestShader::new(1);
    let operands: Vec<_> = operands.iter().map(|&operand| shader.number(operand)).collect();
    let result = shader.apply(op, shader.uint, &operands);
    match shader.output(result) {
        Err(Fault::Undefined(_)) => None,
        result => Some(result.unwrap()),
    }
}

const fn minus(value: u32) -> u32 {
    value.wrapping_neg()
}

#[test]
fn arithmetic_gives_the_specified_results() {
    let table: [(Op, &[u32], Option<u32>); 22] = [
        (Op::IAdd, &[u32::MAX, 3], Some(2)),
        (Op::ISub, &[1, 3], Some(minus(2))),
        (Op::IMul, &[1 << 31, 3], Some(1 << 31)),
        (Op::UDiv, &[minus(2), 2], Some((1 << 31) - 1)),
        (Op::UDiv, &[7, 0], None),
        (Op::UMod, &[7, 4], Some(3)),
        (Op::SDiv, &[minus(7), 2], Some(minus(3))),
        (Op::SDiv, &[1 << 31, minus(1)], None),
        (Op::SRem, &[minus(7), 4], Some(minus(3))),
        (Op::SMod, &[minus(7), 4], Some(1)),
        (Op::SMod, &[7, minus(4)], Some(minus(1))),
        (Op::SNegate, &[5], Some(minus(5))),
        (Op::Not, &[0], Some(u32::MAX)),
        (Op::BitwiseAnd, &[12, 10], Some(8)),
        (Op::BitwiseOr, &[12, 10], Some(14)),
        (Op::BitwiseXor, &[12, 10], Some(6)),
        (Op::ShiftLeftLogical, &[3, 31], Some(1 << 31)),
        (Op::ShiftLeftLogical, &[3, 32], None),
        (Op::ShiftRightLogical, &[1 << 31, 30], Some(2)),
        (Op::ShiftRightArithmetic, &[1 << 31, 30], Some(minus(2))),
        (Op::Bitcast, &[9], Some(9)),
        (Op::CopyObject, &[9], Some(9)),
    ];
    for (op, operands, expected) in table {
        assert_eq!(
            arithmetic(op, &operands.iter().copied().map(Some).collect::<Vec<_>>()),
            expected,
            "{op:?} {operands:?}"
        );
    }
}

#[test]
fn a_result_is_undefined_only_if_it_depends_on_the_undefined_operand() {
    let table = [
        (Op::BitwiseAnd, 0, Some(0)),
        (Op::BitwiseAnd, 1, None),
        (Op::BitwiseOr, u32::MAX, Some(u32::MAX)),
        (Op::BitwiseOr, 0, None),
        (Op::IMul, 0, Some(0)),
        (Op::IAdd, 0, None),
        (Op::BitwiseXor, 0, None),
    ];
    for (op, other, expected) in table {
        assert_eq!(
            [arithmetic(op, &[None, Some(other)]), arithmetic(op, &[Some(other), None])],
            [expected; 2],
            "{op:?} {other}"
        );
    }
}

#[test]
fn comparisons_and_logic_have_their_truth_tables() {
    let comparisons = [
        (Op::IEqual, [0, 1, 0, 0]),
        (Op::INotEqual, [1, 0, 1, 1]),
        (Op::ULessThan, [1, 0, 0, 0]),
        (Op::ULessThanEqual, [1, 1, 0, 0]),
        (Op::UGreaterThan, [0, 0, 1, 1]),
        (Op::UGreaterThanEqual, [0, 1, 1, 1]),
        (Op::SLessThan, [1, 0, 0, 1]),
        (Op::SLessThanEqual, [1, 1, 0, 1]),
        (Op::SGreaterThan, [0, 0, 1, 0]),
        (Op::SGreaterThanEqual, [0, 1, 1, 0]),
    ];
    let result = |op, operands: &dyn Fn(&mut TestShader) -> Vec<Word>| {
        let mut shader = TestShader::new(1);
        let operands = operands(&mut shader);
        let truth = shader.apply(op, shader.boolean, &operands);
        let number = shader.as_number(truth);
        shader.output(number).unwrap()
    };
    for (op, expected) in comparisons {
        let against_two = |left| result(op, &|shader| vec![shader.number(Some(left)), shader.number(Some(2))]);
        assert_eq!([1, 2, 3, minus(1)].map(against_two), expected, "{op:?}");
    }
    let logic = [
        (Op::LogicalAnd, [0, 0, 0, 1]),
        (Op::LogicalOr, [0, 1, 1, 1]),
        (Op::LogicalEqual, [1, 0, 0, 1]),
        (Op::LogicalNotEqual, [0, 1, 1, 0]),
    ];
    for (op, expected) in logic {
        assert_eq!(
            [0, 1, 2, 3].map(|row| result(op, &|shader| vec![shader.truth(row / 2), shader.truth(row % 2)])),
            expected,
            "{op:?}"
        );
    }
    assert_eq!([0, 1].map(|truth| result(Op::LogicalNot, &|shader| vec![shader.truth(truth)])), [1, 0]);
}

#[test]
fn composites_and_variables_keep_their_parts() {
    let mut shader = TestShader::new(1);
    let uint = shader.uint;
    let pair = shader.builder.type_vector(uint, 2);
    let pointer = shader.builder.type_pointer(None, StorageClass::Function, pair);
    let variable = shader.builder.variable(pointer, None, StorageClass::Function, None);
    let [one, two, seven] = [1, 2, 7].map(|value| shader.number(Some(value)));
    let built = shader.apply(Op::CompositeConstruct, pair, &[one, two]);
    let changed = shader.builder.composite_insert(pair, None, seven, built, [0]).unwrap();
    let sum = shader.apply(Op::IAdd, pair, &[built, changed]);
    shader.builder.store(variable, sum, None, []).unwrap();
    let loaded = shader.apply(Op::Load, pair, &[variable]);
    let results = [
        shader.builder.composite_extract(uint, None, loaded, [0]).unwrap(),
        shader.builder.composite_extract(uint, None, loaded, [1]).unwrap(),
        shader.builder.array_length(uint, None, shader.output, 0).unwrap(),
    ];
    for (index, value) in (0..).zip(results) {
        let index = shader.number(Some(index));
        shader.store(index, value);
    }
    assert_eq!(shader.run(3), Ok(vec![8, 4, 3]));
}

#[test]
fn the_workgroup_size_built_in_overrides_the_execution_mode() {
    let invocations = |built_in: Option<u32>| {
        let mut shader = TestShader::new(4);
        let triple = shader.builder.type_vector(shader.uint, 3);
        let one = shader.number(Some(1));
        if let Some(size) = built_in {
            let size = shader.number(Some(size));
            let constant = shader.builder.constant_composite(triple, [size, one, one]);
            shader.builder.decorate(constant, Decoration::BuiltIn, [BuiltIn::WorkgroupSize.into()]);
        }
        let pointer = shader.builder.type_pointer(None, StorageClass::Input, triple);
        let variable = shader.builder.id();
        let declaration =
            Instruction::new(Op::Variable, Some(pointer), Some(variable), vec![StorageClass::Input.into()]);
        shader.builder.module_mut().types_global_values.push(declaration);
        shader.builder.decorate(variable, Decoration::BuiltIn, [BuiltIn::GlobalInvocationId.into()]);
        let id = shader.apply(Op::Load, triple, &[variable]);
        let index = shader.builder.composite_extract(shader.uint, None, id, [0]).unwrap();
        shader.store(index, one);
        shader.run(4).unwrap()
    };
    assert_eq!([None, Some(2)].map(invocations), [[1, 1, 1, 1], [1, 1, 0, 0]]);
}

#[test]
fn integers_of_other_widths_wrap_and_keep_their_signs() {
    let through = |width: u32, op: Op, operands: [u32; 2], back: Op| {
        let mut shader = TestShader::new(1);
        let own = shader.builder.type_int(width, 0);
        let operands = operands.map(|value| {
            let number = shader.number(Some(value));
            shader.apply(Op::UConvert, own, &[number])
        });
        let result = shader.apply(op, own, &operands);
        let result = shader.apply(back, shader.uint, &[result]);
        shader.output(result).ok()
    };
    assert_eq!(through(8, Op::IAdd, [200, 100], Op::UConvert), Some(44));
    assert_eq!(through(8, Op::ISub, [1, 2], Op::SConvert), Some(u32::MAX));
    assert_eq!(through(8, Op::SDiv, [128, 255], Op::UConvert), None);
    assert_eq!(through(16, Op::ShiftRightArithmetic, [0x8000, 4], Op::UConvert), Some(0xf800));
    assert_eq!(through(16, Op::ShiftLeftLogical, [1, 16], Op::UConvert), None);
    assert_eq!(through(64, Op::ShiftLeftLogical, [1, 32], Op::UConvert), Some(0));
    assert_eq!(through(64, Op::SDiv, [u32::MAX, 2], Op::UConvert), Some(u32::MAX / 2));
}
