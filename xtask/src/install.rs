//! Finding the tools that the checks need, and installing those that are missing.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::process::{Run, command, is_root};
use crate::workspace::Workspace;

/// Pinned, so that a linter's release cannot fail a commit that passed yesterday.
const PYTHON_LINTERS: &[&str] = &["ruff==0.17.8", "mypy==2.5.0"];
const JAVASCRIPT_TOOLS: &[&str] = &["typescript@7.1.2", "@biomejs/biome@2.6.11", "playwright-core@1.64.1"];

const CHROMIUM_SETTING: &str = "WARPWEFT_CHROMIUM";
const CHROMIUM_NAMES: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
];

/// Something that the system's package manager supplies, and its packages under each manager.
struct SystemPackage {
    what: &'static str,
    apt: &'static str,
    dnf: &'static str,
    pacman: &'static str,
    brew: &'static str,
    winget: &'static str,
}

const VULKAN: SystemPackage = SystemPackage {
    what: "a software Vulkan driver",
    apt: "mesa-vulkan-drivers libvulkan1",
    dnf: "mesa-vulkan-drivers vulkan-loader",
    pacman: "vulkan-swrast vulkan-icd-loader",
    // Never needed: macOS always has Metal, and Windows has a software DX12 adapter.
    brew: "",
    winget: "",
};
const CHROMIUM: SystemPackage = SystemPackage {
    what: "Chromium",
    apt: "chromium",
    dnf: "chromium",
    pacman: "chromium",
    brew: "--cask google-chrome",
    winget: "Google.Chrome",
};
const PYTHON: SystemPackage = SystemPackage {
    what: "Python with venv",
    apt: "python3 python3-venv",
    dnf: "python3",
    pacman: "python",
    brew: "python",
    winget: "Python.Python.3.13",
};
const NODE: SystemPackage = SystemPackage {
    what: "Node.js with npm",
    apt: "nodejs npm",
    dnf: "nodejs npm",
    pacman: "nodejs npm",
    brew: "node",
    winget: "OpenJS.NodeJS.LTS",
};
const XZ: SystemPackage = SystemPackage {
    what: "xz",
    apt: "xz-utils",
    dnf: "xz",
    pacman: "xz",
    brew: "xz",
    winget: "TukaaniProject.XZUtils",
};

/// Something from conda-forge, in an environment of its own.
pub(crate) struct CondaPackage {
    pub(crate) name: &'static str,
    pub(crate) spec: &'static str,
    /// A file that it installs.
    pub(crate) file: &'static str,
}

#[derive(clap::Args)]
pub(crate) struct Installer {
    /// Print the command that installs a missing tool instead of running it
    #[arg(long)]
    pub(crate) no_install: bool,
}

impl Installer {
    pub(crate) fn vulkan_driver(&self) -> Result<()> {
        if cfg!(target_os = "linux") && !has_vulkan() { self.system(&VULKAN) } else { Ok(()) }
    }

    pub(crate) fn chromium(&self) -> Result<PathBuf> {
        if let Some(name) = env::var_os(CHROMIUM_SETTING) {
            return which::which(&name)
                .with_context(|| format!("{CHROMIUM_SETTING} is {}, which is no program", name.display()));
        }
        let find = || CHROMIUM_NAMES.iter().find_map(|name| which::which(name).ok());
        self.find_or_install(&CHROMIUM, find)
            .with_context(|| format!("no browser on PATH or in {CHROMIUM_SETTING}"))
    }

    pub(crate) fn python(&self) -> Result<&'static str> {
        // Debian packages `ensurepip`, which a venv needs, apart from the interpreter.
        let complete = |name: &&str| command(name, &["-c", "import ensurepip, lzma, venv"]).succeeds();
        self.find_or_install(&PYTHON, || ["python3", "python"].into_iter().find(complete))
    }

    pub(crate) fn xz(&self) -> Result<PathBuf> {
        self.find_or_install(&XZ, || which::which("xz").ok())
    }

    pub(crate) fn rust_target(&self, target: &str) -> Result<()> {
        let libraries = command("rustc", &["--print", "target-libdir", "--target", target]).read()?;
        if Path::new(&libraries).exists() {
            return Ok(());
        }
        self.install(&format!("Rust's target {target}"), [command("rustup", &["target", "add", target])])
    }

    /// Makes sure of the toolchain `component` that provides `cargo SUBCOMMAND`.
    pub(crate) fn rust_component(&self, component: &str, subcommand: &str) -> Result<()> {
        if command("cargo", &[subcommand, "--version"]).succeeds() {
            return Ok(());
        }
        self.install(component, [command("rustup", &["component", "add", component])])
    }

    /// Returns the folder that holds `ruff` and `mypy`.
    pub(crate) fn python_linters(&self, workspace: &Workspace) -> Result<PathBuf> {
        let venv = tool_folder(workspace, "python", PYTHON_LINTERS);
        let programs = venv.join(if cfg!(windows) { "Scripts" } else { "bin" });
        if !works(&programs, &["ruff", "mypy"]) {
            let mut create = command(self.python()?, &["-m", "venv", "--clear"]);
            create.arg(&venv);
            let mut fill = Command::new(programs.join("pip"));
            fill.args(["install", "--quiet", "--disable-pip-version-check"]).args(PYTHON_LINTERS);
            self.install("a venv with ruff and mypy", [create, fill])?;
        }
        Ok(programs)
    }

    /// Returns the folder whose `node_modules` has TypeScript, Biome and Playwright.
    pub(crate) fn javascript_tools(&self, workspace: &Workspace) -> Result<PathBuf> {
        self.find_or_install(&NODE, || which::which("npm").ok())?;
        let prefix = tool_folder(workspace, "node", JAVASCRIPT_TOOLS);
        let programs = prefix.join("node_modules/.bin");
        if !works(&programs, &["tsc", "biome", "playwright-core"]) {
            let mut npm =
                command("npm", &["install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix"]);
            npm.arg(&prefix).args(JAVASCRIPT_TOOLS);
            self.install("TypeScript with Biome and Playwright", [npm])?;
        }
        Ok(prefix)
    }

    /// The environment that has `package`, made if need be, or else how to get one.
    pub(crate) fn conda(
        &self,
        workspace: &Workspace,
        package: &CondaPackage,
    ) -> Result<Result<PathBuf, String>> {
        let (what, prefix) =
            (format!("a recent {}", package.name), workspace.target.join("tools").join(package.name));
        if prefix.join(package.file).exists() {
            return Ok(Ok(prefix));
        }
        let conda = ["micromamba", "mamba", "conda"].into_iter().find(|name| which::which(name).is_ok());
        let Some(conda) = conda.filter(|_| cfg!(all(target_os = "linux", target_arch = "x86_64"))) else {
            return Ok(Err(format!(
                "on x86-64 Linux with micromamba, mamba or conda on PATH, this installs {what}"
            )));
        };
        let mut create =
            command(conda, &["create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge"]);
        create.arg("--prefix").arg(&prefix).arg(package.spec);
        if self.no_install {
            return Ok(Err(advice(&what, [create])));
        }
        self.install(&what, [create]).map(|()| Ok(prefix))
    }

    /// Runs `commands` to install `what`, or fails and shows them if installing is turned off.
    pub(crate) fn install(&self, what: &str, commands: impl IntoIterator<Item = Command>) -> Result<()> {
        if self.no_install {
            bail!(advice(what, commands));
        }
        eprintln!("Installing {what}, which is missing.");
        commands.into_iter().try_for_each(|mut command| command.run())
    }

    fn find_or_install<T>(&self, package: &SystemPackage, find: impl Fn() -> Option<T>) -> Result<T> {
        if let Some(found) = find() {
            return Ok(found);
        }
        self.system(package)?;
        find().with_context(|| format!("{} was installed but is not on PATH", package.what))
    }

    /// Only apt is run unattended; for other package managers the command is shown.
    fn system(&self, package: &SystemPackage) -> Result<()> {
        let SystemPackage { what, apt, dnf, pacman, brew, winget } = package;
        let sudo = if is_root() { "" } else { "sudo " };
        let parse = |line: &str| {
            let words: Vec<&str> = line.split_whitespace().collect();
            command(words[0], &words[1..])
        };
        if which::which("apt-get").is_ok() {
            let install = "env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends";
            let commands =
                [parse(&format!("{sudo}apt-get update -qq")), parse(&format!("{sudo}{install} {apt}"))];
            if self.no_install || !(sudo.is_empty() || command("sudo", &["-n", "true"]).succeeds()) {
                bail!(advice(what, commands));
            }
            return self.install(what, commands);
        }
        let others = [
            ("dnf", format!("{sudo}dnf install {dnf}")),
            ("pacman", format!("{sudo}pacman -S {pacman}")),
            ("brew", format!("brew install {brew}")),
            ("winget", format!("winget install {winget}")),
        ];
        match others.iter().find(|(manager, _)| which::which(manager).is_ok()) {
            Some((_, line)) => bail!(advice(what, [parse(line)])),
            None => bail!("{what} is missing; install your system's equivalent of Debian's {apt}"),
        }
    }
}

fn advice(what: &str, commands: impl IntoIterator<Item = Command>) -> String {
    let lines: Vec<String> = commands.into_iter().map(|command| command.line()).collect();
    format!("{what} is missing; install it with: {}", lines.join(" && "))
}

/// A folder named for the versions it holds, so that changing a pin installs afresh.
fn tool_folder(workspace: &Workspace, name: &str, pins: &[&str]) -> PathBuf {
    let versions: Vec<&str> = pins.iter().filter_map(|pin| pin.rsplit(['=', '@']).next()).collect();
    workspace.target.join("tools").join(format!("{name}-{}", versions.join("-")))
}

/// Runs the programs rather than looking for them: an install may be partial, or a venv moved.
fn works(folder: &Path, programs: &[&str]) -> bool {
    programs.iter().all(|name| command(&folder.join(name).to_string_lossy(), &["--version"]).succeeds())
}

fn has_vulkan() -> bool {
    // A system without ldconfig has its own way of finding the loader.
    let libraries = ["ldconfig", "/sbin/ldconfig"].iter().find_map(|name| command(name, &["-p"]).read().ok());
    let has_loader = libraries.is_none_or(|list| list.contains("libvulkan.so.1"));
    let named = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].iter().any(|name| env::var_os(name).is_some());
    let registered = ["/usr/share", "/usr/local/share", "/etc"].iter().any(|prefix| {
        fs::read_dir(Path::new(prefix).join("vulkan/icd.d")).is_ok_and(|mut files| files.next().is_some())
    });
    has_loader && (named || registered)
}
