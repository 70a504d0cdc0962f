//! Running other programs, with errors that show the command.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub(crate) trait Run {
    /// The command as it would be typed into a shell.
    fn line(&self) -> String;
    /// Prints the command, runs it, and fails unless it succeeds.
    fn run(&mut self) -> Result<()>;
    /// Runs the command and returns its standard output.
    fn read(&mut self) -> Result<String>;
    /// Runs the command silently, as a question.
    fn succeeds(&mut self) -> bool;
}

impl Run for Command {
    fn line(&self) -> String {
        let settings =
            self.get_envs().filter_map(|(name, value)| Some(format!("{}={}", name.display(), quote(value?))));
        let words = [self.get_program()].into_iter().chain(self.get_args()).map(quote);
        settings.chain(words).collect::<Vec<_>>().join(" ")
    }

    fn run(&mut self) -> Result<()> {
        eprintln!("$ {}", self.line());
        let status = self.status().with_context(|| format!("cannot start `{}`", self.line()))?;
        ensure!(status.success(), "`{}` failed ({status})", self.line());
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot start `{}`", self.line()))?;
        ensure!(output.status.success(), "`{}` failed ({})", self.line(), output.status);
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }

    fn succeeds(&mut self) -> bool {
        self.output().is_ok_and(|output| output.status.success())
    }
}

/// A command for a program on `PATH`. Windows finds scripts such as `npm.cmd` only by their full name.
pub(crate) fn command(program: &str, arguments: &[&str]) -> Command {
    let script = which::which(program).ok().filter(|_| cfg!(windows));
    let mut command = Command::new(script.unwrap_or_else(|| program.into()));
    command.args(arguments);
    command
}

pub(crate) fn is_root() -> bool {
    cfg!(unix) && command("id", &["-u"]).read().is_ok_and(|id| id == "0")
}

fn quote(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=+/\\.,:@".contains(c)) {
        word.into_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_command_can_be_pasted_into_a_shell() {
        let mut command = Command::new("tool");
        command.env("FLAGS", "-D warnings").env_remove("GONE").args(["--plain=1", "a>=2", "it's"]);
        assert_eq!(command.line(), r"FLAGS='-D warnings' tool --plain=1 'a>=2' 'it'\''s'");
    }
}
