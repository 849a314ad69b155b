//! Which of a session's names the user chose.

use status_model::Line;

/// A bare `/branch` names the new session "<first message> (Branch)", or "(Branch 2)" and so on, and
/// marks that name as the user's own. A message is neither shown nor stored.
pub fn chosen_by_user(name: Line) -> Option<Line> {
    let suffix = name.strip_suffix(')').and_then(|name| name.rsplit_once("(Branch"));
    let is_generated =
        suffix.is_some_and(|(_, number)| number.trim().bytes().all(|byte| byte.is_ascii_digit()));
    (!is_generated).then_some(name)
}
