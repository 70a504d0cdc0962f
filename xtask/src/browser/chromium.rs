//! A headless Chromium with WebGPU on its own software driver, and what it logs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use anyhow::{Context, Result};

use crate::process::{Run, is_root};

pub(crate) const FLAGS: &[&str] = &[
    // Containers give /dev/shm too little room for the GPU process.
    "--disable-dev-shm-usage",
    // SwiftShader on every machine. With the first of these alone, drawing to a canvas fails.
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-webgpu-adapter=swiftshader",
    "--use-angle=swiftshader",
    // The watchdog takes a slow software compile for a hung GPU.
    "--disable-gpu-watchdog",
    // One test opens tabs, whose timers must keep time behind each other.
    "--disable-popup-blocking",
    "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding",
    // The tests need nothing beyond loopback.
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/// Ends the browser when dropped.
pub(super) struct Chromium {
    process: Child,
    log: PathBuf,
}

impl Chromium {
    /// Opens `url`, keeping the profile and the log in `folder`.
    pub(super) fn start(program: &Path, folder: &Path, url: &str) -> Result<Self> {
        let log = folder.join("chromium.log");
        let mut command = Command::new(program);
        command
            .args(["--headless", "--enable-logging=stderr"])
            .args(FLAGS)
            .arg(format!("--user-data-dir={}", folder.join("profile").display()));
        // Chromium will not start as root with its sandbox; everyone else keeps that protection.
        if is_root() {
            command.arg("--no-sandbox");
        }
        command.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?);
        eprintln!("$ {}", command.line());
        let process = command.spawn().with_context(|| format!("cannot start {}", program.display()))?;
        Ok(Self { process, log })
    }

    pub(super) fn exit_status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.process.try_wait()?)
    }

    pub(super) fn log_tail(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<&str> = log.lines().collect();
        lines[lines.len().saturating_sub(10)..].join("\n")
    }

    /// What the browser wrote to the page's console. WebGPU's warnings and uncaptured errors go there
    /// without passing through `console`, so a script cannot see them all.
    pub(super) fn console_messages(&self) -> Result<Vec<String>> {
        Ok(console_messages(&String::from_utf8_lossy(&fs::read(&self.log)?)))
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // These fail only if the browser has already ended. Its other processes follow it.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// An entry reads `[PROCESS:TIME:INFO:CONSOLE:LINE] "MESSAGE", source: URL` and may span lines.
fn console_messages(log: &str) -> Vec<String> {
    let message = |entry: &str| {
        let text = entry.split_once("] \"").map_or(entry, |(_, text)| text);
        text.split_once("\", source: ").map_or(text, |(text, _)| text).trim().to_owned()
    };
    log.split(":CONSOLE").skip(1).map(message).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn console_messages_are_told_from_the_rest_of_the_log() {
        let log = "[1:1:0101/000000.0:ERROR:dbus/bus.cc:408] Failed to connect to the bus\n\
                   [1:1:0101/000000.1:INFO:CONSOLE:0] \"Bad usage.\n - While calling [Device].\n\", source: x (0)\n\
                   [1:1:0101/000000.2:WARNING:other.cc:1] Unrelated\n";
        assert_eq!(console_messages(log), ["Bad usage.\n - While calling [Device]."]);
    }
}
