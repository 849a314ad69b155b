//! The sessions of all added machines, as one source.

mod missed;
mod report;

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;

use status_model::{Counts, Line, News, Outage, SECOND, Settings, Time, Update};
use status_source::workers::{Task, lock};
use status_source::{Context, Explanation, Following, Mailbox, Sender, Source, clock};
use status_store::{FailureKind, Heard, Machine, Machines, Outbox};
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use crate::cause::Cause;
use crate::link::{Event, Handle, Link, LinkCommand, Links, Way};
use crate::outbox::send_marks_by;
use crate::protocol::{Answer, Entry, Question, key_here, to_line};
use crate::relay::{self, Listener};
use missed::Missed;

/// How long a command waits for its machines.
const CONNECT_MS: i64 = 5 * SECOND;

#[derive(Clone, Copy, PartialEq)]
pub enum LinkOwner {
    /// Makes the links, and shares them.
    Helper,
    /// Uses shared links. Where there are none, it makes them and shares them.
    Watch,
    /// Uses shared links, and makes its own where there are none.
    Command,
}

enum Message {
    List(Machines),
    Heard(Heard),
    Outbox(Outbox),
    Event(String, Event),
    /// Of a link that we made, with the `asked_at` that it was made for.
    OwnEvent(String, Time, Event),
    Joined(mpsc::Sender<Vec<u8>>),
    NoHelper,
}

struct Sharing(Sender<Message>, Links);

impl relay::Owner for Sharing {
    fn welcome(&self, command: mpsc::Sender<Vec<u8>>) {
        self.0.send(Message::Joined(command));
    }

    async fn ask(&self, machine: &str, question: Question) -> Option<Answer> {
        self.1.ask(machine, question).await
    }
}

#[derive(Default)]
struct Known {
    /// By their keys there.
    entries: BTreeMap<String, Entry>,
    outage: Option<Outage>,
    left_out: u32,
}

pub struct MachineSource {
    context: Context,
    owner: LinkOwner,
    mailbox: Mailbox<Message>,
    _readers: [Following; 3],
    list: Machines,
    has_list: bool,
    /// Those that the user has asked for while we ran. An earlier wish may be days old.
    asked_for: BTreeSet<String>,
    settings: watch::Sender<Settings>,
    /// Those that have been heard of, by name.
    known: BTreeMap<String, Known>,
    missed: Missed,
    outages: Vec<Outage>,
    has_marks_to_send: bool,
    sending_marks: Vec<Task>,
    links: Links,
    running: BTreeMap<String, (Machine, Task)>,
    makes_own_links: bool,
    from_helper: Option<Task>,
    listener: Option<Listener>,
    commands: Vec<mpsc::Sender<Vec<u8>>>,
    epoch: Instant,
    /// When to stop waiting for the machines that have not been heard of.
    gives_up_at: Option<Time>,
}

impl MachineSource {
    pub fn new(context: &Context, owner: LinkOwner, links: Links) -> Self {
        let mailbox = Mailbox::new(&context.wake);
        Self {
            _readers: [
                context.follow_stored(&mailbox, Message::List),
                context.follow_stored(&mailbox, Message::Heard),
                context.follow_stored(&mailbox, Message::Outbox),
            ],
            context: context.clone(),
            owner,
            mailbox,
            list: Machines::default(),
            has_list: false,
            asked_for: BTreeSet::new(),
            settings: watch::Sender::default(),
            known: BTreeMap::new(),
            missed: Missed::default(),
            outages: Vec::new(),
            has_marks_to_send: false,
            sending_marks: Vec::new(),
            links,
            running: BTreeMap::new(),
            makes_own_links: owner == LinkOwner::Helper,
            from_helper: None,
            listener: None,
            commands: Vec::new(),
            epoch: Instant::now(),
            gives_up_at: None,
        }
    }

    fn take_list(&mut self, list: Machines) {
        let is_asked_for = |name: &&String| {
            let asked_at = |list: &Machines| list.machines.get(*name).map(|machine| machine.asked_at);
            self.has_list
                && (self.makes_own_links || self.from_helper.is_none())
                && asked_at(&list) != asked_at(&self.list)
        };
        self.asked_for = list.machines.keys().filter(is_asked_for).cloned().collect();
        self.has_list = true;
        self.list = list;
    }

    fn follow_list(&mut self, updates: &mut Vec<Update>) {
        let removed = self.known.keys().filter(|name| !self.list.machines.contains_key(*name));
        for name in removed.cloned().collect::<Vec<_>>() {
            self.receive(name, Event::Removed, updates);
        }
        self.running.retain(|name, (machine, _)| {
            self.list.machines.get(name).is_some_and(|listed| listed.asked_at == machine.asked_at)
        });
        lock(&self.links.handles).retain(|name, _| self.running.contains_key(name));
        if self.list.machines.is_empty() {
            self.listener = None;
            return;
        }
        self.gives_up_at = Some(clock::now() + CONNECT_MS);

        if self.makes_own_links && self.owner != LinkOwner::Command && self.listener.is_none() {
            let started =
                Listener::start(&self.context.paths, Sharing(self.mailbox.sender(), self.links.clone()));
            let is_second = started.as_ref().is_err_and(|error| error.kind() == ErrorKind::AddrInUse);
            if is_second && self.owner == LinkOwner::Watch && self.running.is_empty() {
                (self.makes_own_links, self.from_helper) = (false, None);
            }
            self.listener = started.ok();
        }
        if !self.makes_own_links {
            return self.use_shared_links();
        }
        for (name, machine) in self.list.machines.clone() {
            if !self.running.contains_key(&name) {
                self.start_link(name, machine);
            }
        }
    }

    fn use_shared_links(&mut self) {
        let (socket, sender) = (relay::socket(&self.context.paths), self.mailbox.sender());
        for (name, machine) in &self.list.machines {
            let handle = Handle { way: Way::Shared(socket.clone()), is_ssh: machine.command.is_empty() };
            lock(&self.links.handles).insert(name.clone(), handle);
        }
        let hear = async move {
            let tell = |(name, events): (String, Vec<Event>)| {
                events.into_iter().for_each(|event| sender.send(Message::Event(name.clone(), event)));
            };
            let _ = relay::listen(&socket, tell).await;
            sender.send(Message::NoHelper);
        };
        self.from_helper.get_or_insert_with(|| Task::spawn(hear));
    }

    fn start_link(&mut self, name: String, machine: Machine) {
        let (sender, commands) = mpsc::unbounded_channel();
        lock(&self.links.handles)
            .insert(name.clone(), Handle { way: Way::Own(sender), is_ssh: machine.command.is_empty() });
        let link = Link {
            paths: self.context.paths.clone(),
            name: name.clone(),
            machine: machine.clone(),
            commands,
            settings: self.settings.subscribe(),
            epoch: self.epoch,
            is_asked_for: self.asked_for.remove(&name),
            needs_log_in: false,
        };
        let (sender, own_name, asked_at) = (self.mailbox.sender(), name.clone(), machine.asked_at);
        let task = Task::spawn(
            link.run(move |event| sender.send(Message::OwnEvent(own_name.clone(), asked_at, event))),
        );
        self.running.insert(name, (machine, task));
    }

    fn receive(&mut self, name: String, event: Event, updates: &mut Vec<Update>) {
        self.commands.retain(|command| command.try_send(to_line(&(&name, [&event]))).is_ok());
        let mut known = self.known.remove(&name).unwrap_or_default();
        let is_removed = matches!(event, Event::Removed);
        let changes_the_routes = matches!(event, Event::Connected(_) | Event::Lost(_));
        let mut changed: Vec<String> = Vec::new();
        match event {
            Event::Changed(entry) => {
                changed.push(entry.row.key.clone());
                known.entries.insert(entry.row.key.clone(), *entry);
            }
            Event::Gone(key) => changed.extend(known.entries.remove(&key).map(|_| key)),
            Event::LeftOut(count) => known.left_out = count,
            Event::Lost(outage) => {
                changed.extend(known.entries.keys().cloned());
                known.outage = Some(outage);
            }
            Event::Removed => changed.extend(std::mem::take(&mut known.entries).into_keys()),
            Event::Connected(entries) => {
                changed.extend(std::mem::take(&mut known).entries.into_keys());
                known.entries = entries.into_iter().map(|entry| (entry.row.key.clone(), entry)).collect();
                changed.extend(known.entries.keys().cloned());
            }
        }
        for key in changed {
            let report = known.entries.get(&key).map(|entry| report::of(&name, entry, known.outage.as_ref()));
            let news = report.map_or(News::Ended, |report| News::Report(Box::new(report)));
            updates.push(Update { slot: format!("machine/{name}/{key}"), news });
        }
        if !is_removed {
            self.known.insert(name, known);
        }
        if changes_the_routes {
            self.start_sending_marks();
        }
    }

    fn start_sending_marks(&mut self) {
        let send = |(name, known): (&String, &Known)| {
            let other_route = known.entries.values().find_map(|entry| self.route_to(entry));
            let route = other_route.filter(|_| known.outage.is_some()).unwrap_or(name).clone();
            let (paths, links, name) = (self.context.paths.clone(), self.links.clone(), name.clone());
            Task::spawn(async move { send_marks_by(&route, &paths, &links, &name).await })
        };
        self.sending_marks = self.known.iter().filter(|_| self.has_marks_to_send).map(send).collect();
    }

    fn not_yet_heard(&self, name: &str, gives_up_at: Time) -> Outage {
        let cause = Cause::new(FailureKind::Network, "it has not answered yet");
        cause.outage(name, &self.list.machines[name], gives_up_at + -CONNECT_MS)
    }

    /// A machine that is connected and has this session. One server may have been added under two names.
    fn route_to(&self, entry: &Entry) -> Option<&String> {
        let has_it =
            |known: &Known| known.entries.get(&entry.row.key).is_some_and(|other| other.start == entry.start);
        self.known.iter().find(|(_, known)| known.outage.is_none() && has_it(known)).map(|(name, _)| name)
    }

    fn assess_outages(&mut self, now: Time) {
        let mut outages = Vec::new();
        for known in self.known.values() {
            let Some(outage) = &known.outage else { continue };
            let lost = known.entries.values().filter(|entry| self.route_to(entry).is_none());
            let counts = (!known.entries.is_empty()).then(|| Counts::of(lost.map(|entry| &entry.row)));
            outages.push((outage.clone(), counts));
        }
        // What a machine had before a restart is missed from the first moment.
        for name in self.unheard().filter(|name| self.missed.had_anything(name)) {
            outages.extend(self.gives_up_at.map(|at| (self.not_yet_heard(name, at), None)));
        }
        self.outages = self.missed.assess(outages, now);
    }

    fn welcome(&mut self, command: mpsc::Sender<Vec<u8>>) {
        for (name, known) in &self.known {
            let sessions = Event::Connected(known.entries.values().cloned().collect());
            let mut events = vec![sessions, Event::LeftOut(known.left_out)];
            events.extend(known.outage.clone().map(Event::Lost));
            // In one line, or a command's first board could have the sessions and not their loss.
            let _ = command.try_send(to_line(&(name, events)));
        }
        self.commands.push(command);
    }

    fn unheard(&self) -> impl Iterator<Item = &String> {
        self.list.machines.keys().filter(|name| !self.known.contains_key(*name))
    }
}

impl Source for MachineSource {
    fn updates(&mut self, now: Time) -> Vec<Update> {
        let mut updates = Vec::new();
        for message in self.mailbox.take() {
            match message {
                Message::List(list) => {
                    self.take_list(list);
                    self.follow_list(&mut updates);
                }
                Message::Heard(heard) => self.missed.heard = heard,
                Message::Outbox(outbox) => {
                    self.has_marks_to_send = !outbox.sessions.is_empty();
                    self.start_sending_marks();
                }
                Message::NoHelper => {
                    self.makes_own_links = true;
                    self.follow_list(&mut updates);
                }
                Message::OwnEvent(name, asked_at, _)
                    if self.running.get(&name).is_none_or(|(machine, _)| machine.asked_at != asked_at) => {}
                Message::Event(name, event) | Message::OwnEvent(name, _, event) => {
                    self.asked_for.remove(&name);
                    self.receive(name, event, &mut updates)
                }
                Message::Joined(command) => self.welcome(command),
            }
        }
        if let Some(at) = self.gives_up_at.take_if(|at| *at <= now) {
            for name in self.unheard().cloned().collect::<Vec<_>>() {
                let outage = self.not_yet_heard(&name, at);
                self.receive(name, Event::Lost(outage), &mut updates);
            }
        }
        if self.gives_up_at.is_some() && self.unheard().next().is_none() {
            self.gives_up_at = None;
        }
        self.assess_outages(now);
        updates
    }

    fn due(&self) -> Option<Time> {
        self.gives_up_at.into_iter().chain(self.missed.due).min()
    }

    fn look_again(&mut self) {
        for handle in lock(&self.links.handles).values() {
            if let Way::Own(commands) = &handle.way {
                let _ = commands.send(LinkCommand::Refresh);
            }
        }
    }

    fn configure(&mut self, settings: &Settings) {
        self.settings.send_replace(settings.clone());
    }

    fn explain(&self) -> Explanation {
        let mut explanation = Explanation::default();
        for (name, known) in &self.known {
            let link = known.outage.as_ref().map_or(Line::new("connected"), |outage| outage.cause.clone());
            explanation.general.push(("machine", format!("{name}: {link}")));
            for (key, entry) in &known.entries {
                let facts = vec![("machine", format!("{name}: {link}")), ("there", entry.why.to_string())];
                explanation.sessions.push((key_here(name, key), facts));
            }
        }
        explanation
    }

    fn outages(&self) -> Vec<Outage> {
        self.outages.clone()
    }

    fn left_out(&self) -> Vec<(String, u32)> {
        let crowded = self.known.iter().filter(|(_, known)| known.left_out > 0);
        crowded.map(|(name, known)| (name.clone(), known.left_out)).collect()
    }

    fn is_connecting(&self) -> bool {
        self.owner != LinkOwner::Helper && self.gives_up_at.is_some()
    }
}
