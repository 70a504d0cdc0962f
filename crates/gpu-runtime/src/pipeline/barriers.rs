//! Making `subgroupBarrier` order workgroup memory on Vulkan.
//!
//! naga writes it with no class of memory, which Vulkan forbids and which would let a driver move accesses across it. WGSL
//! has no way to name one, but naga's modules do.

use naga::{Barrier, Block, Module, Statement};

/// The module of `wgsl` with that done, or nothing if it has no such barrier.
pub(super) fn mended(wgsl: &str) -> Option<Module> {
    let mut module = wgsl.contains("subgroupBarrier(").then(|| naga::front::wgsl::parse_str(wgsl))?.ok()?;
    module.functions.iter_mut().for_each(|(_, function)| mend(&mut function.body));
    module.entry_points.iter_mut().for_each(|entry| mend(&mut entry.function.body));
    Some(module)
}

fn mend(block: &mut Block) {
    for statement in block.iter_mut() {
        match statement {
            // Its scope stays the subgroup.
            Statement::ControlBarrier(kinds) if *kinds == Barrier::SUB_GROUP => *kinds |= Barrier::WORK_GROUP,
            Statement::Block(inner) => mend(inner),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                [first, second].into_iter().for_each(mend)
            }
            Statement::Switch { cases, .. } => cases.iter_mut().for_each(|case| mend(&mut case.body)),
            _ => {}
        }
    }
}

#[test]
fn every_subgroup_barrier_and_no_other_is_mended() {
    let module = mended(
        "fn meet(n: u32) { switch n { default { subgroupBarrier(); } } }
         @compute @workgroup_size(1) fn main() {
             for (var n = 0u; n < 2u; n++) { if n == 1u { subgroupBarrier(); } meet(n); }
             storageBarrier();
         }",
    );
    let text = format!("{:?}", module.unwrap());
    let count = |kinds: Barrier| text.matches(&format!("ControlBarrier({kinds:?})")).count();
    assert_eq!(
        [Barrier::SUB_GROUP | Barrier::WORK_GROUP, Barrier::SUB_GROUP, Barrier::STORAGE].map(count),
        [2, 0, 1]
    );
    assert!(mended("fn f() { workgroupBarrier(); }").is_none());
}
