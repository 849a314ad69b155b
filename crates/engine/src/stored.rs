//! Follows the stored files that bear on the board.

use status_model::{Ages, Composer, Settings};
use status_source::{Context, Following, Mailbox};
use status_store::{Dismissals, Seen};

enum Contents {
    Settings(Settings),
    Dismissals(Dismissals),
    Seen(Seen),
    Ages(Ages),
}

pub(crate) struct StoredFiles {
    mailbox: Mailbox<Contents>,
    _readers: [Following; 4],
}

impl StoredFiles {
    pub fn new(context: &Context) -> Self {
        let mailbox = Mailbox::new(&context.wake);
        let readers = [
            context.follow_stored(&mailbox, Contents::Settings),
            context.follow_stored(&mailbox, Contents::Dismissals),
            context.follow_stored(&mailbox, Contents::Seen),
            context.follow_stored(&mailbox, Contents::Ages),
        ];
        Self { mailbox, _readers: readers }
    }

    /// Says whether the settings have changed.
    pub fn deliver(&self, composer: &mut Composer) -> bool {
        let before = composer.settings().clone();
        for contents in self.mailbox.take() {
            match contents {
                Contents::Settings(settings) => composer.set_settings(settings),
                Contents::Dismissals(dismissals) => composer.set_dismissals(dismissals.0),
                Contents::Seen(seen) => composer.set_seen(seen.0),
                Contents::Ages(ages) => composer.set_ages(ages),
            }
        }
        *composer.settings() != before
    }
}
