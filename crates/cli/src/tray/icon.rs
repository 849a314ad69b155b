//! The panel's icons as pixels. A tray does not recolour them, so each has a colour that shows on light and on dark.

use status_model::{Colour, Icon};

/// Width, height, and ARGB bytes.
pub(super) type Pixmap = (i32, i32, Vec<u8>);

const SIZES: [i32; 3] = [22, 32, 64];
/// Each pixel is sampled this often along each side, for smooth edges.
const SAMPLES: i32 = 4;

fn colour(icon: Icon) -> [u8; 3] {
    match icon.colour() {
        Some(Colour::Orange) => [0xff, 0x78, 0x00],
        Some(Colour::Red) => [0xed, 0x33, 0x3b],
        Some(Colour::Blue) => [0x35, 0x84, 0xe4],
        None => [0x88, 0x88, 0x88],
    }
}

/// Each coordinate runs from -1 to 1.
fn covers(icon: Icon, x: f32, y: f32) -> bool {
    let radius = x.hypot(y);
    let is_ring = (0.72..0.92).contains(&radius);
    match icon {
        Icon::Blocked => is_ring || radius < 0.5,
        Icon::Failed => is_ring || x.abs() < 0.11 && ((-0.5..0.14).contains(&y) || (0.28..0.5).contains(&y)),
        Icon::Waiting => radius < 0.75,
        Icon::Busy => is_ring,
        Icon::Stalled => is_ring || x.abs() < 0.42 && y.abs() < 0.11,
        Icon::Idle => is_ring && (y.atan2(x) * 8.0).cos() > -0.2,
        Icon::CutOff => {
            let is_arrow = y > -0.85 && y < -0.1 && x < 0.92 && x + y > 0.05;
            is_ring && !(x > 0.0 && (-0.2..0.2).contains(&y)) || is_arrow
        }
        Icon::Broken => {
            let is_mark = x.abs() < 0.1 && ((-0.3..0.25).contains(&y) || (0.4..0.6).contains(&y));
            y < 0.8 && x.abs() < (y + 0.9) * 0.56 && !is_mark
        }
        Icon::Lost => is_ring && y.abs() > 0.15 || radius < 0.52 && (x.abs() - y.abs()).abs() < 0.14,
    }
}

fn pixmap(icon: Icon, size: i32) -> Pixmap {
    let coordinate = |pixel: i32, sample: i32| {
        ((pixel * SAMPLES + sample) as f32 + 0.5) * 2.0 / (size * SAMPLES) as f32 - 1.0
    };
    let mut bytes = Vec::new();
    for (row, column) in square(size) {
        let covered =
            square(SAMPLES).filter(|(y, x)| covers(icon, coordinate(column, *x), coordinate(row, *y)));
        bytes.push((covered.count() as i32 * 255 / SAMPLES.pow(2)) as u8);
        bytes.extend(colour(icon));
    }
    (size, size, bytes)
}

pub(super) fn pixmaps(icon: Icon) -> Vec<Pixmap> {
    SIZES.map(|size| pixmap(icon, size)).into()
}

fn square(side: i32) -> impl Iterator<Item = (i32, i32)> {
    (0..side).flat_map(move |row| (0..side).map(move |column| (row, column)))
}
