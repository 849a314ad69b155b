//! Follows the stored files that bear on the board.

use status_model::{Ages, Composer, Settings};
use status_source::{Context, Following, Mailbox};
use status_store::{Dismissals, Outbox, Seen, Snoozes};

enum Contents {
    Settings(Settings),
    Dismissals(Dismissals),
    Seen(Seen),
    Snoozes(Snoozes),
    Outbox(Outbox),
    Ages(Ages),
}

pub(crate) struct StoredFiles {
    pub ignores_settings: bool,
    mailbox: Mailbox<Contents>,
    _readers: [Following; 6],
}

impl StoredFiles {
    pub fn new(context: &Context) -> Self {
        let mailbox = Mailbox::new(&context.wake);
        let readers = [
            context.follow_stored(&mailbox, Contents::Settings),
            context.follow_stored(&mailbox, Contents::Dismissals),
            context.follow_stored(&mailbox, Contents::Seen),
            context.follow_stored(&mailbox, Contents::Snoozes),
            context.follow_stored(&mailbox, Contents::Outbox),
            context.follow_stored(&mailbox, Contents::Ages),
        ];
        Self { ignores_settings: false, mailbox, _readers: readers }
    }

    /// Says whether the settings have changed.
    pub fn deliver(&self, composer: &mut Composer) -> bool {
        let before = composer.settings().clone();
        for contents in self.mailbox.take() {
            match contents {
                Contents::Settings(_) if self.ignores_settings => {}
                Contents::Settings(settings) => composer.set_settings(settings),
                Contents::Dismissals(file) => composer.change_marks(|marks| marks.dismissals = file.0),
                Contents::Seen(file) => composer.change_marks(|marks| marks.seen = file.0),
                Contents::Snoozes(file) => composer.change_marks(|marks| marks.snoozes = file.0),
                Contents::Outbox(file) => composer.change_marks(|marks| marks.unsent = file.sessions),
                Contents::Ages(ages) => composer.set_ages(ages),
            }
        }
        *composer.settings() != before
    }
}
