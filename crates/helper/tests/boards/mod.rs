//! Boards for tests.

use status_model::{Board, Composer, News, Reason, Report, State, Target, Time, Update, Verdict, Witness};

pub fn report(key: &str, reason: Reason, since: Time, target: Target) -> Report {
    let state = if reason.is_ending() { State::Waiting } else { State::Blocked };
    let verdict = Verdict::new(state, Some(reason), since, Witness::Hook, "");
    Report {
        target: Some(target),
        ..Report::new(key.to_owned(), key.to_owned().try_into().unwrap(), "test", verdict)
    }
}

pub fn board_of(reports: Vec<Report>, now: Time) -> Board {
    let mut composer = Composer::default();
    for report in reports {
        composer.apply(Update { slot: report.key.clone(), news: News::Report(Box::new(report)) });
    }
    composer.compose(now + 1000, 0, true);
    composer.board().clone()
}
