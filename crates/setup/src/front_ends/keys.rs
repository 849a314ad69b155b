//! Finds keys that are free, and tells whether ours are still ours.

use status_model::Finding;
use status_store::NAME;

use super::Program;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Next,
    Back,
    Pick,
    Snooze,
    Seen,
}

impl Action {
    pub fn purpose(self) -> &'static str {
        match self {
            Self::Next => "goes to the next session that needs you",
            Self::Back => "goes back",
            Self::Pick => "opens the list of sessions",
            Self::Snooze => "snoozes this session, or ends its snooze",
            Self::Seen => "marks this session as seen, or as unseen",
        }
    }

    pub fn arguments(self) -> String {
        match self {
            Self::Next | Self::Back => format!("{self} --quiet"),
            Self::Pick => self.to_string(),
            Self::Snooze | Self::Seen => format!("{self} --toggle"),
        }
    }
}

pub struct Binding {
    pub key: String,
    pub command: String,
}

impl Binding {
    pub fn is_ours(&self) -> bool {
        self.command.contains(NAME)
    }

    pub fn does(&self, action: Action) -> bool {
        let after_our_name = self.command.rsplit_once(NAME).unwrap_or_default().1;
        let mut words = after_our_name.split(|letter: char| !letter.is_alphabetic());
        words.find(|word| !word.is_empty()) == Some(&action.to_string())
    }
}

/// Returns a key in one spelling, such as `Super+Alt+N`, from its parts as any of the programs writes them.
pub fn spelled<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    const MODIFIERS: [(&str, &[&str]); 4] = [
        ("Super", &["SUPER", "MOD4", "LOGO", "WIN"]),
        ("Ctrl", &["CTRL", "CONTROL"]),
        ("Alt", &["ALT", "MOD1"]),
        ("Shift", &["SHIFT"]),
    ];
    let mut rest: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).map(str::to_uppercase).collect();
    let mut words = Vec::new();
    for (modifier, spellings) in MODIFIERS {
        if rest.extract_if(.., |part| spellings.contains(&part.as_str())).count() > 0 {
            words.push(modifier.to_owned());
        }
    }
    [words, rest].concat().join("+")
}

/// Returns the keys to try on sway and Hyprland.
pub fn on_a_desktop() -> Vec<(Action, Vec<String>)> {
    let modifiers = [
        (Action::Next, "Super"),
        (Action::Back, "Super+Alt"),
        (Action::Pick, "Super+Shift"),
        (Action::Snooze, "Super+Ctrl"),
    ];
    let with_each_letter = |held| "NGUIYOMXZ".chars().map(|letter| format!("{held}+{letter}")).collect();
    modifiers.map(|(action, held)| (action, with_each_letter(held))).into()
}

#[derive(Default)]
pub struct Choice {
    pub keys: Vec<(Action, String)>,
    /// Each remark names a usual key that is taken.
    pub remarks: Vec<String>,
}

/// Gives each action the first of its keys that is free, or that does it already.
pub fn choose(candidates: &[(Action, Vec<String>)], bindings: &[Binding]) -> Choice {
    let mut choice = Choice::default();
    for (action, keys) in candidates {
        let is_free = |key: &&String| bindings.iter().all(|bound| bound.key != **key || bound.does(*action));
        let (usual, purpose) = (&keys[0], action.purpose());
        match keys.iter().find(is_free) {
            Some(key) => {
                choice
                    .remarks
                    .extend((key != usual).then(|| format!("{usual} is taken, so {key} {purpose}")));
                choice.keys.push((*action, key.clone()));
            }
            None => {
                choice.remarks.push(format!("no key {purpose}, because all are taken: {}", keys.join(", ")))
            }
        }
    }
    choice
}

impl Choice {
    /// Returns a comment for each key, and then the line that binds it.
    pub fn lines(&self, comment: &str, bind: impl Fn(Action, &str) -> String) -> String {
        let lines = |(action, key): &(Action, String)| {
            format!("{comment} {key} {}.\n{}\n", action.purpose(), bind(*action, key))
        };
        self.keys.iter().map(lines).collect()
    }
}

/// Checks the bindings of a program that keeps two for one key.
pub fn check(program: Program, bindings: &[Binding], fix_when_missing: String) -> Finding {
    let (ours, others): (Vec<_>, Vec<_>) = bindings.iter().partition(|binding| binding.is_ours());
    let is_shared = |own: &&&Binding| others.iter().any(|other| other.key == own.key);
    let listed = |own: Vec<&&Binding>| own.iter().map(|own| &*own.key).collect::<Vec<_>>().join(", ");
    let shared: Vec<_> = ours.iter().filter(is_shared).collect();
    if !ours.iter().any(|binding| binding.does(Action::Next)) {
        let message = format!("{program} has no key that {}", Action::Next.purpose());
        Finding::fault("keys", "lines-missing", message, fix_when_missing)
    } else if !shared.is_empty() {
        let message = format!("in {program}, something else is bound to {} too", listed(shared));
        let fix = format!(
            "Replace our lines with those of `{}`, which finds free keys",
            crate::command(&format!("init {program}"))
        );
        Finding::fault("keys", "key-taken", message, fix)
    } else {
        Finding::ok("keys", format!("in {program}, these are ours: {}", listed(ours.iter().collect())))
    }
}
