//! Selection, a sort and a scan chained through a count, on the browser's own subgroups and without them.

use warpweft_primitives::{Add, Buffer, Gpu, Predicate, Scan, Select, Sort, internal::Tuning};
use warpweft_runtime::{GpuConfig, Profile};

use crate::Outcome;

const LEN: u32 = 20_001;

async fn chain(gpu: &Gpu) -> Outcome {
    let items: Vec<u32> = (0..LEN).map(|index| index.wrapping_mul(0x9e37_79b9)).collect();
    let mut expected: Vec<u32> = items.iter().copied().filter(|item| item % 3 != 0).collect();
    expected.sort_unstable();
    (1..expected.len()).for_each(|index| expected[index] = expected[index].wrapping_add(expected[index - 1]));

    let keep = Predicate::new("fn keep(item: u32, by: u32) -> bool { return item % by != 0; }")?.with(&3u32);
    let (input, kept, count) = (Buffer::from_vec(items), Buffer::zeros(LEN.into())?, Buffer::zeros(1)?);
    for (sweep, stall) in [(false, 0), (true, 0), (true, 2)] {
        let (tuning, sums) =
            (Tuning { sweep: Some(sweep), stall, ..Tuning::default() }, Buffer::zeros(LEN.into())?);
        Select::matching(&keep).compact(&input, &kept, &count).execute(gpu)?;
        Sort::new().keys(&kept, &kept).counted(&count).tuned(tuning).execute(gpu)?;
        Scan::new(Add).of(&kept, &sums).counted(&count).tuned(tuning).execute(gpu)?;
        assert_eq!(count.to_vec_async().await?, [expected.len() as u32]);
        assert!(sums.to_vec_async().await?.starts_with(&expected), "{tuning:?}");
    }
    Ok(format!("subgroups: {:?}", gpu.capabilities().subgroups))
}

pub(crate) async fn primitives_chain() -> Outcome {
    chain(&Gpu::open_async().await?).await
}

pub(crate) async fn primitives_chain_on_the_baseline() -> Outcome {
    chain(&GpuConfig::new().profile(Profile::Baseline).open_async().await?).await
}
