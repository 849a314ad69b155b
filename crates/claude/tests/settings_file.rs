//! `settings.json` is the user's: only our entries change, and removing them gives back every byte.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use status_claude::Version;
use status_claude::hook_list::{Hook, command, hooks_for, is_ours};
use status_claude::settings_file::SettingsFile;
use status_store::receipt::Undo;

fn set(text: &str, hooks: &[Hook], undo: &mut Undo) -> String {
    let mut file = SettingsFile::parse(text.as_bytes()).unwrap();
    file.set_hooks(hooks, undo).unwrap();
    String::from_utf8(file.to_bytes()).unwrap()
}

fn events_in(text: &str) -> Vec<String> {
    SettingsFile::parse(text.as_bytes()).unwrap().registered().into_iter().map(|hook| hook.event).collect()
}

#[test]
fn the_list_is_the_fixed_one_and_its_last_events_are_synchronous() {
    let settings: Value = serde_json::from_str(&set("", &hooks_for(None), &mut Undo::default())).unwrap();
    let events = settings["hooks"].as_object().unwrap();
    let names = |synchronous: bool| {
        let chosen =
            events.iter().filter(|(_, groups)| groups[0]["hooks"][0]["async"].is_null() == synchronous);
        chosen.map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(names(true), "SessionEnd Stop StopFailure");
    let rest = "Elicitation ElicitationResult Notification PermissionRequest PostCompact PostToolUse PostToolUseFailure \
                PreCompact PreToolUse SessionStart SubagentStop UserPromptSubmit";
    assert_eq!(names(false), rest);
}

#[test]
fn the_files_own_layout_is_followed() {
    let hook = &hooks_for(None)[1..2];
    let line = format!("\"command\": {},", json!(command()));
    let expected = format!(
        "{{\n\t\"a\": 1,\n\t\"hooks\": {{\n\t\t\"SessionEnd\": [\n\t\t\t{{\n\t\t\t\t\"hooks\": [\n\t\t\t\t\t{{\n\t\t\t\t\t\t\"type\": \"command\",\n\
         \t\t\t\t\t\t{line}\n\t\t\t\t\t\t\"timeout\": 5\n\t\t\t\t\t}}\n\t\t\t\t]\n\t\t\t}}\n\t\t]\n\t}}\n}}"
    );
    assert_eq!(set("{\r\n\t\"a\": 1\r\n}", hook, &mut Undo::default()), expected.replace('\n', "\r\n"));
    assert!(!set("{\"a\":1}", hook, &mut Undo::default()).contains('\n'));
}

#[test]
fn a_file_that_cannot_be_edited_is_refused_with_line_and_cause() {
    for (bytes, fault) in [
        (&b"{\n\"a\": 1,\n}"[..], "line 3: not valid JSON"),
        (b"{\n// note\n}", "line 2: not valid JSON"),
        (b"{}\n{}", "line 2: not valid JSON: trailing characters"),
        (b"\n[]", "line 2: the settings must be a JSON object"),
        (b"{\n\"hooks\": []}", "line 2: \"hooks\" must be an object"),
        (b"{\"hooks\": {\n\n\"Stop\": {}}}", "line 3: \"hooks.Stop\" must be an array"),
        (b"{\n\"a\": \"caf\xe9\"}", "line 2: not UTF-8"),
        (b"\xff\xfe{\0}\0", "line 1: not UTF-8"),
    ] {
        let found = SettingsFile::parse(bytes).err().unwrap().to_string();
        assert!(found.starts_with(fault), "{found}");
    }
}

#[test]
fn only_a_command_that_does_nothing_else_is_ours() {
    for ours in
        [command(), "claude-code-status hook", "\"/home/a b/claude-code-status\" hook 2>/dev/null || true"]
    {
        assert!(is_ours(ours), "{ours}");
    }
    for foreign in [
        "my-claude-code-status hook",
        "beep; claude-code-status hook",
        "claude-code-status hook && beep",
        "claude-code-status focus",
        "flatpak-spawn --host claude-code-status hook",
        "ssh desk /usr/bin/claude-code-status hook 2>/dev/null || true",
        "tee /tmp/log|/usr/bin/claude-code-status hook",
        "HOME=/other claude-code-status hook",
        "sh -c 'claude-code-status hook'",
    ] {
        assert!(!is_ours(foreign), "{foreign}");
    }
}

#[test]
fn an_upgrade_rewrites_our_entries_where_they_stand_and_drops_doubles() {
    let old = json!({"type": "command", "command": "/old/claude-code-status hook"});
    let foreign = json!({"type": "command", "command": "beep"});
    let before = json!({"hooks": {"Stop": [{"hooks": [old, foreign]}, {"hooks": [old]}], "Interrupt": [{"hooks": [old]}]}});
    let after: Value =
        serde_json::from_str(&set(&before.to_string(), &hooks_for(None), &mut Undo::default())).unwrap();
    assert_eq!(
        after["hooks"]["Stop"],
        json!([{"hooks": [{"type": "command", "command": command(), "timeout": 5}, foreign]}])
    );
    assert_eq!(after["hooks"].get("Interrupt"), None);
}

#[test]
fn later_edits_survive_the_removal() {
    let mut undo = Undo::default();
    let installed = set("", &hooks_for(None), &mut undo);
    let edited = installed
        .replacen('{', "{\n  \"model\": \"opus\",", 1)
        .replace("\"Stop\": [", "\"Stop\": [{\"hooks\": []},");
    let removed: Value = serde_json::from_str(&set(&edited, &[], &mut undo)).unwrap();
    assert_eq!(removed, json!({"model": "opus", "hooks": {"Stop": [{"hooks": []}]}}));
}

fn space() -> impl Strategy<Value = &'static str> {
    select(vec!["", "", " ", "\n", "\n  ", "\r\n\t", " \n\n    "])
}

fn container(
    brackets: &'static str,
    items: impl Strategy<Value = Vec<String>>,
) -> impl Strategy<Value = String> {
    (items, space(), space(), space()).prop_map(move |(items, first, between, last)| {
        format!(
            "{}{first}{}{last}{}",
            &brackets[..1],
            items.join(&format!("{last},{between}")),
            &brackets[1..]
        )
    })
}

fn member(
    names: &'static [&'static str],
    value: impl Strategy<Value = String>,
) -> impl Strategy<Value = String> {
    (select(names), space(), value).prop_map(|(name, space, value)| format!("\"{name}\":{space}{value}"))
}

fn settings() -> impl Strategy<Value = String> {
    let few = |item: BoxedStrategy<String>| prop::collection::vec(item, 0..3);
    let odd = select(vec!["1.50e3", "null", r#""é\u00e9\ud83d}""#, "[ ]", r#"{"hooks": 1}"#])
        .prop_map(str::to_owned);
    let group = select(vec![
        r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "beep"}]}"#,
        r#"{"hooks":[]}"#,
        "7",
    ]);
    let event = member(
        &["Stop", "PreToolUse", "WorktreeCreate", "St\\u006fp"],
        container("[]", few(group.prop_map(str::to_owned).boxed())),
    );
    let top = prop_oneof![
        member(&["model", "env", "ü"], odd),
        member(&["hooks"], container("{}", few(event.boxed())))
    ];
    let body = prop_oneof![9 => container("{}", few(top.boxed())), 1 => Just(String::new())];
    (select(vec!["", "\u{feff}"]), space(), body, space())
        .prop_map(|(bom, before, body, after)| format!("{bom}{before}{body}{after}"))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 150, ..ProptestConfig::default() })]

    #[test]
    fn uninstall_undoes_install_for_any_settings(original in settings(), first_old in any::<bool>()) {
        let (mut undo, hooks) = (Undo::default(), hooks_for(None));
        let first = set(&original, &hooks_for(first_old.then_some(Version(2, 0, 71))), &mut undo);
        let installed = set(&first, &hooks, &mut undo);
        prop_assert_eq!(events_in(&installed).len(), hooks.len());
        prop_assert_eq!(&set(&installed, &hooks, &mut undo), &installed);
        prop_assert_eq!(set(&installed, &[], &mut undo), original);
    }
}
