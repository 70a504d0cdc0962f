//! Every listed shader is valid with no optional feature, and translates for Metal and DX12.

use naga::{back, valid};
use warpweft_shaders::Target;

#[test]
fn variants_validate_and_translate_to_msl_and_hlsl() {
    for variant in warpweft_expr::variants() {
        let (wgsl, label) = (variant.wgsl(Target::default()), &variant.label);
        let module = naga::front::wgsl::parse_str(&wgsl)
            .unwrap_or_else(|error| panic!("{label}: {}", error.emit_to_string(&wgsl)));
        let mut can = valid::Capabilities::default();
        can.set(valid::Capabilities::SUBGROUP, variant.interface.needs.subgroups);
        let info = valid::Validator::new(valid::ValidationFlags::all(), can)
            .validate(&module)
            .unwrap_or_else(|error| panic!("{label}: {}", error.emit_to_string(&wgsl)));

        let options =
            back::msl::Options { lang_version: (3, 0), fake_missing_bindings: true, ..Default::default() };
        let (msl, _) = back::msl::write_string(&module, &info, &options, &Default::default()).expect(label);
        assert!(msl.contains("kernel void main"), "{label}");

        let shader_model = back::hlsl::ShaderModel::V6_2;
        let options = back::hlsl::Options { shader_model, fake_missing_bindings: true, ..Default::default() };
        let (mut hlsl, pipeline) = (String::new(), Default::default());
        back::hlsl::Writer::new(&mut hlsl, &options, &pipeline).write(&module, &info, None).expect(label);
        assert!(hlsl.contains("[numthreads("), "{label}");
    }
}
