//! Moving an insertion out of a block that is to be removed, where the text allows either place.
//!
//! When two functions begin or end with the same lines, a diff may place the second inside the
//! first. Removing the first would then leave the second with its lines in the wrong order.

use super::hunks::Hunk;

/// A hunk is moved by at most so many lines.
const MAX_SHIFT: isize = 16;

/// `later` lead from `base` to `current`, and `reverting` from `base` to anywhere else.
pub(super) fn slide_apart(
    base: &[&[u8]],
    current: &[&[u8]],
    later: &mut [Hunk],
    reverting: &mut [Hunk],
) {
    for insertion in 0..later.len() {
        let place = later[insertion].old.clone();
        let removal = reverting.partition_point(|hunk| hunk.old.end <= place.start);
        let is_around = |hunk: &Hunk| hunk.new.is_empty() && hunk.old.start < place.start;
        if !place.is_empty() || !reverting.get(removal).is_some_and(is_around) {
            continue;
        }

        let mut pairs = Vec::new();
        let removal_shifts = possible_shifts(reverting, removal, base, base.len());
        for shift in possible_shifts(later, insertion, current, base.len()) {
            pairs.extend(
                removal_shifts
                    .iter()
                    .map(|removal_shift| (shift, *removal_shift)),
            );
        }
        pairs.retain(|(shift, removal_shift)| {
            let place = shifted(&later[insertion], *shift).old.start;
            let block = shifted(&reverting[removal], *removal_shift).old;
            place <= block.start || place >= block.end
        });

        let distance = |(one, other): &(isize, isize)| one.abs() + other.abs();
        if let Some((shift, removal_shift)) = pairs.into_iter().min_by_key(distance) {
            later[insertion] = shifted(&later[insertion], shift);
            reverting[removal] = shifted(&reverting[removal], removal_shift);
        }
    }
}

/// The shifts that leave the meaning of a pure insertion or removal as it is. `lines` are those of
/// the side that has its lines.
fn possible_shifts(hunks: &[Hunk], index: usize, lines: &[&[u8]], old_len: usize) -> Vec<isize> {
    let hunk = &hunks[index];
    let block = if hunk.old.is_empty() {
        &hunk.new
    } else {
        &hunk.old
    };
    let room_above = hunk.old.start - hunks[..index].last().map_or(0, |above| above.old.end);
    let room_below = hunks
        .get(index + 1)
        .map_or(old_len, |below| below.old.start)
        - hunk.old.end;

    let up =
        (1..=room_above).take_while(|step| lines[block.start - step] == lines[block.end - step]);
    let down =
        (0..room_below).take_while(|step| lines[block.start + step] == lines[block.end + step]);
    let highest = -(up.count() as isize).min(MAX_SHIFT);
    let lowest = (down.count() as isize).min(MAX_SHIFT);
    (highest..=lowest).collect()
}

fn shifted(hunk: &Hunk, shift: isize) -> Hunk {
    let moved = |line: usize| line.saturating_add_signed(shift);
    Hunk {
        old: moved(hunk.old.start)..moved(hunk.old.end),
        new: moved(hunk.new.start)..moved(hunk.new.end),
    }
}
