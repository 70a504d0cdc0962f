//! Another xtask command that runs meanwhile, on the processor time that the foreground leaves.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Child;
use std::{env, io};

use anyhow::{Result, ensure};

use crate::process::Run;
use crate::workspace::Workspace;

pub(crate) struct Background {
    child: Child,
    line: String,
    log: PathBuf,
}

impl Background {
    pub(crate) fn start(workspace: &Workspace, arguments: &[&str]) -> Result<Self> {
        let program = env::current_exe()?;
        let mut command = match which::which("nice") {
            Ok(nice) => workspace.command(nice, &["-n", "19", &program.to_string_lossy()]),
            Err(_) => workspace.command(program, &[]),
        };
        let (line, log) = (command.args(arguments).line(), workspace.target.join("background.log"));
        eprintln!("$ {line} &");
        let file = File::create(&log)?;
        Ok(Self { child: command.stdout(file.try_clone()?).stderr(file).spawn()?, line, log })
    }

    /// Waits for it, and prints what it did.
    pub(crate) fn finish(mut self) -> Result<()> {
        let status = self.child.wait()?;
        io::copy(&mut File::open(&self.log)?, &mut io::stderr())?;
        fs::remove_file(&self.log)?;
        ensure!(status.success(), "`{}` failed ({status})", self.line);
        Ok(())
    }
}
