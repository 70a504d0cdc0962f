//! The lines of a formatted `.d.ts` file, each under the name of what it belongs to.

use super::Lines;

pub(super) fn declarations(source: &str) -> Lines {
    let mut pieces = source.split("/**");
    let mut code = pieces.next().unwrap_or_default().to_owned();
    code.extend(pieces.filter_map(|piece| Some(piece.split_once("*/")?.1)));

    let mut owner = "";
    let mut lines = Lines::new();
    for line in code.lines().filter(|line| line.contains(char::is_alphabetic) && !line.starts_with("//")) {
        let text = line.split_whitespace().collect::<Vec<_>>().join(" ");
        if line.starts_with(char::is_alphabetic) {
            owner = line.split([' ', '(', '<']).nth(2).unwrap_or_default();
            lines.insert(text);
        } else {
            lines.insert(format!("{owner}: {text}"));
        }
    }
    lines
}

#[test]
fn members_are_named_by_their_class_and_comments_are_dropped() {
    let source =
        "/** One. */\nexport class A {\n  /** Two\n   * lines. */\n  f(/** In. */ x: number): void;\n}\n";
    assert!(declarations(source).iter().eq(["A: f( x: number): void;", "export class A {"]));
}
