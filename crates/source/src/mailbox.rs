//! A queue of messages that wakes the engine when one arrives.

use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use crate::workers::lock;

pub struct Mailbox<T>(Sender<T>);

pub struct Sender<T> {
    messages: Arc<Mutex<Vec<T>>>,
    wake: Arc<Notify>,
}

impl<T> Mailbox<T> {
    pub fn new(wake: &Arc<Notify>) -> Self {
        Self(Sender { messages: Arc::default(), wake: wake.clone() })
    }

    pub fn sender(&self) -> Sender<T> {
        self.0.clone()
    }

    /// Oldest first.
    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut lock(&self.0.messages))
    }
}

impl<T> Sender<T> {
    pub fn send(&self, message: T) {
        lock(&self.messages).push(message);
        self.wake.notify_one();
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        Self { messages: self.messages.clone(), wake: self.wake.clone() }
    }
}
