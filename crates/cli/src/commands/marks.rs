//! `seen`, `dismiss` and `snooze`. Each marks the episode that a session has now.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use status_helper::protocol::Scope;
use status_helper::{Client, View};
use status_model::{Board, Marking, Session};
use status_source::clock;

use super::select;
use crate::arguments::{Dismiss, Origin, Seen, Snooze};
use crate::output::{Voice, clock_time, say, summary};

/// Gives the answer of a mark. A key on a desktop has no terminal for it, so it goes where a jump's answer does.
pub async fn tell(client: &Client, voice: &Voice, answer: Result<String>, is_for_a_key: bool) -> Result<()> {
    if is_for_a_key && !voice.is_for_a_key() {
        let text = answer.as_ref().map_or_else(ToString::to_string, Clone::clone);
        client.announce(text.lines().next().unwrap_or_default()).await?;
    }
    Ok(voice.say(&answer?).await?)
}

async fn session_here<'a>(client: &Client, board: &'a Board, origin: &Origin) -> Result<&'a Arc<Session>> {
    let key = client.session_here(origin.starting_point()).await?;
    key.and_then(|key| board.session(&key)).with_context(|| select::in_no_session(board))
}

/// Returns what to tell the user.
pub async fn seen(client: &Client, arguments: &Seen) -> Result<String> {
    let View { board, settings, .. } = &client.view(Scope::AllMachines).await?;
    let mut sessions =
        arguments.sessions.iter().map(|word| select::one(board, word)).collect::<Result<Vec<_>>>()?;
    if arguments.toggle {
        sessions.push(session_here(client, board, &arguments.origin).await?);
    }
    let undo = arguments.undo || arguments.toggle && sessions[0].seen;
    let marking = if undo { Marking::Unseen } else { Marking::Seen };
    mark(client, &sessions, marking).await?;
    let answer = |session: &Arc<Session>| {
        let name = if arguments.toggle { session.shown_name(settings) } else { &session.name };
        match (session.need_for(marking), session.snoozed_until) {
            (_, Some(end)) => format!("{name} is snoozed, and will call again at {}", clock_time(end.0)),
            (Some(_), _) if undo => format!("Marked {name} as unseen"),
            (Some(_), _) => format!("Marked {name} as seen"),
            _ if session.wants_attention() => {
                format!("{name} has a prompt open, and wants you until that is answered")
            }
            _ => format!("{name} is {}, with nothing to see", session.state),
        }
    };
    Ok(sessions.into_iter().map(answer).collect::<Vec<_>>().join("\n"))
}

pub async fn dismiss(client: &Client, arguments: Dismiss) -> Result<()> {
    let board = &client.view(Scope::AllMachines).await?.board;
    let sessions: Vec<&Arc<Session>> = match &arguments.session {
        Some(word) if select::means_lost_machine(board, word) => {
            client.dismiss_machine(word, arguments.undo).await?;
            let done = if arguments.undo { "Brought back" } else { "Dismissed" };
            return Ok(say(format_args!("{done} {word}, which is out of reach"))?);
        }
        Some(word) if !arguments.undo && select::means_cut_off(board, word) => {
            let entry = select::cut_off(board, word)?;
            client.forget(&entry.key).await?;
            return Ok(say(format_args!("Dismissed {}, which was cut off", entry.name))?);
        }
        Some(word) => vec![select::one(board, word)?],
        None if arguments.failed => board.sessions.iter().filter(|row| row.is_failure()).collect(),
        None => board.sessions.iter().filter(|row| row.is_ending()).collect(),
    };
    for session in &sessions {
        let is_dismissed = session.marks.dismissed_at.is_some();
        ensure!(is_dismissed || !arguments.undo, "{} is not dismissed", session.name);
        ensure!(
            is_dismissed || session.need_for(Marking::Dismissed).is_some(),
            "{} is {}: only a blocked or waiting session can be dismissed",
            session.name,
            session.state
        );
    }
    let names = sessions.iter().map(|row| &*row.name).collect::<Vec<_>>().join(", ");
    if sessions.is_empty() {
        say("Nothing to dismiss")?;
    } else if arguments.undo {
        mark(client, &sessions, Marking::BroughtBack).await?;
        say(format!("Brought back {names}"))?;
    } else {
        mark(client, &sessions, Marking::Dismissed).await?;
        say(format!("Dismissed {names}"))?;
    }
    Ok(())
}

/// Returns what to tell the user.
pub async fn snooze(client: &Client, arguments: &Snooze) -> Result<String> {
    let View { board, settings, .. } = &client.view(Scope::AllMachines).await?;
    let session = match &arguments.session {
        Some(word) => select::one(board, word)?,
        None => session_here(client, board, &arguments.origin).await?,
    };
    let name = session.shown_name(settings);
    if arguments.undo || arguments.toggle && session.snoozed_until.is_some() {
        ensure!(session.marks.snoozed_until > Some(clock::now()), "{name} is not snoozed");
        mark(client, &[session], Marking::Woken).await?;
        return Ok(format!("Ended the snooze of {name}"));
    }
    let end = clock::now() + arguments.duration.as_millis() as i64;
    ensure!(
        session.need_for(Marking::SnoozedUntil(end)).is_some(),
        "{name} is {}: only a blocked or waiting session can be snoozed",
        summary(session)
    );
    mark(client, &[session], Marking::SnoozedUntil(end)).await?;
    Ok(format!("Snoozed {name} until {}", clock_time(end)))
}

pub async fn mark(client: &Client, sessions: &[&Arc<Session>], marking: Marking) -> Result<()> {
    client.mark(sessions.iter().map(|session| session.current_episode()).collect(), marking).await
}
