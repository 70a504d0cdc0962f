//! `warpweft completions`.

use std::io::Write;

use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  warpweft completions bash > ~/.local/share/bash-completion/completions/warpweft
  warpweft completions zsh > ~/.zfunc/_warpweft
  warpweft completions fish > ~/.config/fish/completions/warpweft.fish
  warpweft completions powershell >> $PROFILE";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// The shell that will read it
    shell: Shell,
}

pub(crate) fn run(
    arguments: &Arguments,
    mut command: clap::Command,
    out: &mut impl Write,
) -> anyhow::Result<()> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, env!("CARGO_BIN_NAME"), &mut script);
    Ok(out.write_all(&script)?)
}
