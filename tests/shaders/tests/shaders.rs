//! Every listed shader variant is valid, agrees with Rust about its parameters, and translates for Metal and DX12.

use naga::{Module, TypeInner, back, valid};
use warpweft_shaders::{
    Target, Variant,
    kernels::{
        AppendParams, AttentionParams, DequantizeParams, IndexSelectParams, MapParams, MatmulParams,
        MatvecParams, MergeParams, ReduceParams, RowsParams, ScatterParams, SortRowsParams, WindowParams,
    },
};

fn validate(variant: &Variant, target: Target) -> (Module, valid::ModuleInfo) {
    use valid::Capabilities as Can;
    let (wgsl, needs) = (variant.wgsl(target), variant.interface.needs);
    // Only what the variant declares, so that an undeclared need fails here and not on a user's device.
    let mut can = Can::default();
    can.set(Can::IMMEDIATES, target.immediates);
    can.set(Can::SHADER_FLOAT16, needs.f16);
    can.set(Can::FLOAT64 | Can::SHADER_INT64, needs.f64);
    can.set(Can::SUBGROUP, needs.subgroups);
    can.set(Can::COOPERATIVE_MATRIX | Can::SUBGROUP_BARRIER, needs.cooperative_matrix);
    let module = naga::front::wgsl::parse_str(&wgsl)
        .unwrap_or_else(|error| panic!("{}: {}", variant.label, error.emit_to_string(&wgsl)));
    let mut validator = valid::Validator::new(valid::ValidationFlags::all(), can);
    validator
        .subgroup_stages(valid::ShaderStages::COMPUTE)
        .subgroup_operations(valid::SubgroupOperationSet::all());
    let info = validator
        .validate(&module)
        .unwrap_or_else(|error| panic!("{}: {}", variant.label, error.emit_to_string(&wgsl)));
    (module, info)
}

#[test]
fn parameters_lie_where_rust_puts_them() {
    let all = [
        MapParams::OFFSETS,
        ReduceParams::OFFSETS,
        RowsParams::OFFSETS,
        IndexSelectParams::OFFSETS,
        ScatterParams::OFFSETS,
        SortRowsParams::OFFSETS,
        WindowParams::OFFSETS,
        MatmulParams::OFFSETS,
        MatvecParams::OFFSETS,
        DequantizeParams::OFFSETS,
        AttentionParams::OFFSETS,
        MergeParams::OFFSETS,
        AppendParams::OFFSETS,
    ];
    for variant in warpweft_kernels::variants() {
        let (module, _) = validate(&variant, Target { immediates: true, browser: false });
        let (_, params) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some("Params")).unwrap();
        let TypeInner::Struct { members, span } = &params.inner else { panic!("Params is a struct") };
        assert_eq!(*span, variant.interface.param_bytes(), "{}", variant.label);
        // After `groups` and `first_group` comes one of the Rust structs, whole.
        let wgsl: Vec<_> = members[2..]
            .iter()
            .map(|member| (member.name.as_deref().unwrap(), member.offset as usize - 8))
            .collect();
        assert!(all.iter().any(|rust| wgsl.starts_with(rust)), "{}: {wgsl:?}", variant.label);
    }
}

#[test]
fn variants_translate_to_msl_and_hlsl() {
    for variant in [
        warpweft_kernels::variants(),
        warpweft_primitives::internal::variants(),
        warpweft_expr::internal::variants(),
        warpweft_viz::internal::variants(),
    ]
    .concat()
    {
        let (module, info) = validate(&variant, Target::default());
        // Only Vulkan has f64.
        if variant.interface.needs.f64 {
            continue;
        }
        let options =
            back::msl::Options { lang_version: (3, 0), fake_missing_bindings: true, ..Default::default() };
        let (msl, _) =
            back::msl::write_string(&module, &info, &options, &Default::default()).expect(&variant.label);
        assert!(msl.contains("kernel void main"), "{}", variant.label);

        // DX12 has no cooperative matrices.
        if !variant.interface.needs.cooperative_matrix {
            let (mut hlsl, pipeline) = (String::new(), Default::default());
            let options = back::hlsl::Options {
                shader_model: back::hlsl::ShaderModel::V6_2,
                fake_missing_bindings: true,
                ..Default::default()
            };
            back::hlsl::Writer::new(&mut hlsl, &options, &pipeline)
                .write(&module, &info, None)
                .expect(&variant.label);
            assert!(hlsl.contains("[numthreads("), "{}", variant.label);
        }
    }
}
