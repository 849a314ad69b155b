//! Takes the marks that were made here to the machines whose sessions they are on.

use status_source::workers;
use status_store::{Outbox, Paths, Stored};

use crate::link::Links;
use crate::protocol::{self, Question};

/// A mark stays in the outbox until its machine has confirmed it.
pub async fn send_marks(paths: &Paths, links: &Links, machine: &str) {
    send_marks_by(machine, paths, links, machine).await;
}

/// `route` is that machine, or another name for it.
pub(crate) async fn send_marks_by(route: &str, paths: &Paths, links: &Links, machine: &str) {
    let own_paths = paths.clone();
    let outbox = workers::run(move || Outbox::read(&own_paths).unwrap_or_default()).await;
    for (key, unsent) in outbox.sessions {
        let Some(key_there) = protocol::key_there(machine, &key) else { continue };
        let Some(answer) = links.ask(route, Question::Mark { key: key_there.to_owned(), unsent }).await
        else {
            return;
        };
        let paths = paths.clone();
        let forget = move |outbox: &mut Outbox| {
            outbox.sessions.retain(|other, newest| *other != key || *newest != unsent);
        };
        if answer.is_marked
            && let Err(error) = workers::run(move || Outbox::edit(&paths, forget)).await
        {
            tracing::warn!("{error:#}");
        }
    }
}
