//! Tests of the whole tree of commands, and its listing for the snapshot in `api/command.txt`.

use clap::{Arg, ArgAction, Command, CommandFactory, Parser};

use crate::Arguments;

/// Every command but `help`, with the words that name it.
fn commands() -> Vec<(String, Command)> {
    let mut root = Arguments::command();
    root.build();
    let (mut all, mut next) = (vec![(root.get_name().to_owned(), root)], 0);
    while let Some((path, command)) = all.get(next).cloned() {
        let inner = command.get_subcommands().filter(|inner| inner.get_name() != "help");
        all.extend(inner.map(|inner| (format!("{path} {}", inner.get_name()), inner.clone())));
        next += 1;
    }
    all
}

/// What a script may rely on, each on a line of its own so that a new spelling or value removes no line.
fn promises(argument: &Arg) -> Vec<String> {
    let long = argument.get_long().map(|long| format!("--{long}"));
    let short = argument.get_short().map(|short| format!("-{short}"));
    let position = argument.get_index().map(|index| format!("<{index}>"));
    let mut spellings = [long, short, position].into_iter().flatten();
    let name = spellings.next().expect("an argument has a name or a position");

    let mut facts: Vec<String> = spellings.map(|other| format!("is also {other}")).collect();
    facts.extend(argument.get_all_aliases().into_iter().flatten().map(|other| format!("is also --{other}")));
    facts.push(if argument.is_required_set() { "is accepted" } else { "is optional" }.into());
    if argument.get_action().takes_values() {
        facts.push("takes a value".into());
        let values = argument.get_possible_values();
        facts.extend(
            values.iter().flat_map(|value| value.get_name_and_aliases()).map(|name| format!("takes {name}")),
        );
        facts.extend(
            argument.get_default_values().iter().map(|value| format!("defaults to {}", value.display())),
        );
    }
    facts.extend(matches!(argument.get_action(), ArgAction::Append).then(|| "takes many".into()));
    facts.extend(argument.get_value_delimiter().map(|mark| format!("is split at {mark}")));
    facts.extend(argument.get_env().map(|variable| format!("is also {}", variable.display())));
    facts.iter().map(|fact| format!("{name} {fact}")).collect()
}

#[test]
fn the_flags_are_listed() {
    let mut lines = Vec::new();
    for (path, command) in commands() {
        let own = command.get_arguments().filter(|it| !it.is_global_set() || path == "warpweft");
        let own = own.filter(|argument| argument.get_id() != "help" && !argument.is_hide_set());
        lines.extend(own.flat_map(promises).map(|promise| format!("{path} {promise}")));
        lines.push(path);
    }
    println!("\n{}", lines.join("\n"));
    assert!(lines.iter().any(|line| line == "warpweft plot curve --output is also -o"));
    assert!(lines.iter().any(|line| line == "warpweft --device defaults to auto"));
    assert!(!lines.iter().any(|line| line.contains("plot curve --cmap")));
}

#[test]
fn every_help_has_examples_that_parse() {
    for (path, command) in commands() {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples: Vec<&str> =
            help.lines().map(str::trim).filter(|it| it.starts_with("warpweft ")).collect();
        assert!(examples.iter().any(|example| example.starts_with(&path)), "`{path}` has no example");
        for example in examples {
            let words = shlex::Shlex::new(example).take_while(|word| !word.starts_with(['>', '|']));
            assert_eq!(
                Arguments::try_parse_from(words).err().map(|error| error.to_string()),
                None,
                "{example}"
            );
        }
    }
}
