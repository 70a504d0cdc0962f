//! `warpweft devices`.

use std::io::{self, Write};

use serde::Serialize;
use warpweft_runtime::{AdapterInfo, Capabilities, adapters, internal::Bytes};

use crate::output::note;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  warpweft devices\n  warpweft devices --json")]
pub(crate) struct Arguments {
    /// Print a JSON array, with every capability and limit
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Entry {
    index: usize,
    #[serde(flatten)]
    info: AdapterInfo,
}

pub(crate) fn run(arguments: &Arguments, out: &mut impl Write) -> anyhow::Result<()> {
    let entries: Vec<_> =
        adapters().into_iter().enumerate().map(|(index, info)| Entry { index, info }).collect();
    if entries.is_empty() {
        note(
            "no GPU adapter was found, so commands run on the CPU; a GPU needs a Vulkan, Metal or DX12 driver",
        );
    }
    if arguments.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&entries)?)?;
    } else {
        entries.iter().try_for_each(|entry| describe(entry, out))?;
    }
    Ok(())
}

fn describe(Entry { index, info }: &Entry, out: &mut impl Write) -> io::Result<()> {
    let Capabilities { max_binding_bytes, max_workgroup_threads, max_workgroup_bytes, .. } =
        info.capabilities;
    writeln!(out, "{index}: {info}")?;
    writeln!(out, "   driver    {}", if info.driver.is_empty() { "unknown" } else { &info.driver })?;
    writeln!(out, "   features  {}", features(&info.capabilities))?;
    writeln!(
        out,
        "   limits    {} in a binding; {max_workgroup_threads} threads and {} in a workgroup",
        Bytes(max_binding_bytes),
        Bytes(max_workgroup_bytes.into())
    )
}

fn features(capabilities: &Capabilities) -> String {
    let features = [
        ("f16", capabilities.f16),
        ("f64", capabilities.f64),
        ("i64", capabilities.i64),
        ("subgroups", capabilities.subgroups.is_some()),
        ("cooperative matrices", capabilities.cooperative_matrix.is_some()),
        ("timestamps", capabilities.timestamps),
    ];
    let names: Vec<_> = features.into_iter().filter_map(|(name, has)| has.then_some(name)).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
