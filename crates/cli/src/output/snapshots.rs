//! One board in the words of every front end. `UPDATE_EXPECT=1 cargo test` writes the files anew.
//!
//! tests/shell/test_menu.py holds the extension's sentences against the same board.

use expect_test::expect_file;
use serde_json::json;
use status_helper::View;
use status_model::Reason::*;
use status_model::State::*;
use status_model::{
    Composer, Counts, Finding, HOUR, Host, Line, MINUTE, News, Outage, Place, Reason, Report, Settings,
    State, ToolKind, Update, Verdict, Witness,
};

use super::table::Look;
use super::times::now;
use super::{headline, one_line, picker, table, tray, waybar, words};
use crate::tray::Entry;

const TERMINAL: Look = Look { colour: false, columns: Some(80), lines: Some(32) };
const PIPE: Look = Look { colour: false, columns: None, lines: None };

/// Each row has a folder, a state with its reason, and a detail.
#[rustfmt::skip]
const SESSIONS: [(&str, State, Option<Reason>, &str); 19] = [
    ("run", Blocked, Some(Permission), "psql --host=staging.internal --dbname=billing --file=migrations/0042.sql"),
    ("edit", Blocked, Some(Permission), "/src/edit/lib/a.rs"),
    ("fetch", Blocked, Some(Permission), "https://example.org/?a=1&b=<2>"),
    ("script", Blocked, Some(Permission), "Deploy to production?"),
    ("ask", Blocked, Some(Question), "Keep both copies?"),
    ("plan", Blocked, Some(Plan), ""),
    ("trust", Blocked, Some(Dialog), ""),
    ("limit", Blocked, Some(RateLimit), ""),
    ("log-in", Blocked, Some(Auth), ""),
    ("crash", Blocked, Some(Error), "API Error: 500"),
    ("請求書", Waiting, Some(Finished), ""),
    ("stopped", Waiting, Some(Interrupted), ""),
    ("paused", Waiting, Some(Suspended), ""),
    ("slow", Busy, None, ""),
    ("team", Busy, Some(Subagents), ""),
    ("retry", Busy, Some(Retrying), "no answer"),
    ("compact", Busy, Some(Compacting), ""),
    ("work", Busy, None, ""),
    ("loop", Idle, Some(Scheduled), ""),
];

fn report(index: usize) -> Report {
    let (folder, state, reason, detail) = SESSIONS[index];
    let since = now() + -(if folder == "slow" { 70 } else { 19 - index as i64 }) * MINUTE;
    let (tool, tool_kind) = match folder {
        "run" => Some(("Bash", ToolKind::Run)),
        "edit" => Some(("Edit", ToolKind::Edit)),
        "fetch" => Some(("WebFetch", ToolKind::Other)),
        _ => None,
    }
    .unzip();
    let verdict = Verdict {
        detail: Line::visible(detail),
        tool: tool.map(Line::new),
        tool_kind,
        resets_at: (reason == Some(RateLimit)).then(|| now() + 2 * HOUR),
        ..Verdict::new(state, reason, since, Witness::Hook, "")
    };
    let id = format!("{index:08}").try_into().unwrap();
    Report {
        cwd: format!("/src/{folder}"),
        title: (folder == "ask").then(|| Line::new("Fix the refund race")),
        ..Report::new(folder.to_owned(), id, "claude-code", verdict)
    }
}

fn view(settings: Settings) -> View {
    let mut composer = Composer::default();
    for report in (0..SESSIONS.len()).map(report) {
        composer.apply(Update { slot: report.key.clone(), news: News::Report(Box::new(report)) });
    }
    let tab = Some(Line::new("review"));
    composer.set_place("plan", Place { host: Some(Host::Tmux), tab, detached: false, reachable: true });
    composer.compose(now(), 0, true);
    let mut board = composer.board().clone();
    let cut_off = json!({
        "key": "old", "id": "0ld", "agent": "claude-code", "name": "mobile-app", "discreet_name": "mobile-app",
        "cwd": "/src/mobile-app", "ended_at": "2027-01-15T09:05:00Z", "state": "busy", "was_open": true,
        "attention": "recovery", "may_start_work": true,
    });
    board.cut_off.push(serde_json::from_value(cut_off).unwrap());
    board.outages.push(Outage {
        machine: Line::new("dev"),
        code: "machine-network".to_owned(),
        cause: Line::new("it does not answer"),
        fix: "It is tried again by itself".to_owned(),
        since: now() + -HOUR,
        had: Counts { wanting: 1, busy: 2 },
        is_overdue: true,
        echo: None,
    });
    board.faults.push(Finding::fault(
        "hooks",
        "hooks-missing",
        "settings.json has none of our hooks",
        "Install",
    ));
    View { board, settings, ..View::default() }
}

fn front_ends(view: &View) -> String {
    let View { board, settings, .. } = view;
    let picker = picker::Screen {
        board,
        settings,
        filter: "",
        rows: &board.sessions,
        cut_off: &board.cut_off,
        selected: Some(0),
        peek: "Do you want to proceed?\n❯ 1. Yes",
        notice: None,
        look: TERMINAL,
    };
    let label = |entry| match entry {
        Entry::Action { label, .. } => label,
        Entry::Text(text) => format!("({text})"),
        Entry::Separator => "--".to_owned(),
    };
    let menu: Vec<_> = tray::content(view, None, 0).entries.into_iter().map(label).collect();
    let bar = serde_json::to_string_pretty(&waybar::module(view)).unwrap().replace("\\n", "\n");
    let (headline, picker, menu) = (headline(board, settings), picker.lines().join("\n"), menu.join("\n"));
    format!("# tmux\n{headline}\n\n# The picker\n{picker}\n\n# The tray\n{menu}\n\n# Waybar\n{bar}\n")
}

#[test]
fn the_bars_the_picker_and_the_tray() {
    expect_file!["../../../../tests/snapshots/front-ends.txt"]
        .assert_eq(&front_ends(&view(Settings::default())));
}

#[test]
fn the_same_with_details_hidden() {
    let view = view(Settings { hide_details: true, ..Settings::default() });
    expect_file!["../../../../tests/snapshots/front-ends-hidden.txt"].assert_eq(&front_ends(&view));
}

#[test]
fn status_and_watch() {
    let board = view(Settings::default()).board;
    let forms = [table::board(&board, TERMINAL), table::board(&board, PIPE), one_line(&board)];
    expect_file!["../../../../tests/snapshots/status.txt"].assert_eq(&(forms.join("\n\n") + "\n"));
}

#[test]
fn the_sentences_that_the_extension_must_have_too() {
    let board = view(Settings::default()).board;
    let line = |row: &status_model::Row| {
        let sentences = [false, true].map(|hide_details| {
            words::need(row, &Settings { hide_details, ..Settings::default() }, Some(now()))
        });
        json!({"sentences": sentences, "now": now(), "row": row}).to_string() + "\n"
    };
    let lines: String = board.sessions.iter().map(|session| line(session)).collect();
    expect_file!["../../../../tests/snapshots/sentences.jsonl"].assert_eq(&lines);
}
