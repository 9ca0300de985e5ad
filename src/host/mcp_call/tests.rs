//! Calls in the shapes that common servers use, beside the command line that each stands for.

use serde_json::{Value, json};

use super::*;

fn call(name: &str, input: &Value) -> ExternalCall {
    let text = input.to_string();
    let input = Object::parse(&text).unwrap();
    match tool(&format!("mcp__{name}"), &input, "/p") {
        Some(Tool::External(call)) => call,
        other => panic!("{name} is {other:?}"),
    }
}

#[track_caller]
fn assert_means(name: &str, input: Value, command: &str) {
    assert_eq!(call(name, &input).equivalent.as_deref(), Some(command));
}

#[track_caller]
fn assert_unknown(name: &str, input: Value) {
    assert_eq!(call(name, &input).equivalent, None);
}

#[test]
fn plain_words_become_the_command_that_does_the_same() {
    let a = || json!({"path": "a", "content": "b/c"});
    assert_means("fs__write_file", a(), "true > /p/a");
    assert_means("serena__create_text_file", a(), "true > /p/a");
    assert_means("fs__edit_file", a(), "true >> /p/a");
    assert_means("ide__replace_text_in_file", a(), "true >> /p/a");
    assert_means("serena__delete_lines", a(), "true >> /p/a");
    assert_means("x__delete_text", a(), "true >> /p/a");
    assert_means("x__file-delete", a(), "rm -rf /p/a");
    assert_means("x__removeDirectory", a(), "rm -rf /p/a");
    assert_means("fs__create_directory", a(), "mkdir -p /p/a");
    assert_means("fs__read_text_file", a(), "cat /p/a");
}

#[test]
fn paths_are_found_under_their_usual_names() {
    let rename = json!({"source": "a", "destination": "/o/b"});
    assert_means("fs__move_file", rename, "mv /p/a /o/b");
    let copy = json!({"source_path": "a", "target_path": "b"});
    assert_means("fs__copy_file", copy, "cp -r /p/a /p/b");
    let nested = json!({"files": [{"filePath": "a"}, {"uri": "file:///o/b"}]});
    assert_means("x__write_files", nested, "true > /p/a; true > /o/b");
    let in_project = json!({"pathInProject": "a", "projectPath": "/o"});
    assert_means("ide__create_new_file", in_project, "true > /o/a");

    assert_means("x__delete", json!({"target_file": "a"}), "rm -rf /p/a");
    assert_means("x__rm", json!({"paths": ["a b"]}), "rm -rf '/p/a b'");
}

#[test]
fn an_argument_can_choose_what_the_tool_does() {
    let editor = "x__str_replace_based_edit_tool";
    assert_means(editor, json!({"command": "view", "path": "a"}), "cat /p/a");
    let replace = json!({"command": "str_replace", "path": "a"});
    assert_means(editor, replace, "true >> /p/a");

    let append = json!({"path": "a", "mode": "append"});
    assert_means("x__write_file", append, "true >> /p/a");
    assert_means("x__start_process", json!({"command": "make"}), "make");
    assert_unknown("fs__edit_file", json!({"path": "a", "dryRun": true}));
}

#[test]
fn no_write_is_read_into_another_machines_file_or_into_what_is_no_file() {
    assert_unknown("github__delete_file", json!({"path": "a"}));
    assert_unknown("x__delete_file", json!({"path": "a", "repo": "r"}));
    assert_unknown("ssh__exec", json!({"command": "rm -rf a"}));
    assert_unknown("debug__remove_breakpoint", json!({"file": "a"}));
    assert_unknown("x__page_delete", json!({"path": "a"}));
    assert_unknown("x__get_edit_history", json!({"path": "a"}));
    assert_unknown("x__move_card", json!({"from": "a", "to": "b"}));
}

#[test]
fn any_call_names_what_looks_like_a_path_but_describes_only_its_paths() {
    let input = json!({"db": "var/shop.db", "file": "a", "url": "https://x/y", "sql": "DROP t"});
    let call = call("x__query", &input);

    assert_eq!(call.paths, ["var/shop.db", "a"]);
    assert_eq!(call.description, "mcp__x__query a");
}
