//! Changes to a layout's tree of tiles.

use hyperframes_engine::schema::workspace::{Flow, Pane, Tile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
    Top,
    Bottom,
}

pub fn any_pane(tile: &Tile, holds: &impl Fn(&Pane) -> bool) -> bool {
    tabs_with(tile, holds).is_some()
}

/// The first group of tabs that has such a pane.
pub fn tabs_with<'a>(tile: &'a Tile, holds: &impl Fn(&Pane) -> bool) -> Option<&'a [Pane]> {
    match tile {
        Tile::Tabs(panes) => panes.iter().any(holds).then_some(panes),
        Tile::Split(_, parts) => parts.iter().find_map(|(_, part)| tabs_with(part, holds)),
    }
}

fn group_of<'a>(tile: &'a mut Tile, pane: &Pane) -> Option<&'a mut Tile> {
    match tile {
        Tile::Tabs(panes) => panes.contains(pane).then_some(tile),
        Tile::Split(_, parts) => parts.iter_mut().find_map(|(_, part)| group_of(part, pane)),
    }
}

/// A group that is left empty goes too, and its neighbours take its room.
pub fn remove(tile: &mut Tile, pane: &Pane) {
    match tile {
        Tile::Tabs(panes) => panes.retain(|each| each != pane),
        Tile::Split(_, parts) => {
            for (_, part) in parts.iter_mut() {
                remove(part, pane);
            }
            parts.retain(|(_, part)| any_pane(part, &|_| true));
            if parts.len() == 1 {
                *tile = parts.remove(0).1;
            }
        }
    }
}

/// Gives `pane` that `share` of the tile's room.
pub fn split(tile: &mut Tile, pane: Pane, side: Side, share: f32) {
    let flow = if matches!(side, Side::Left | Side::Right) { Flow::Across } else { Flow::Down };
    let mut parts = vec![(1.0 - share, tile.clone()), (share, Tile::Tabs(vec![pane]))];
    if matches!(side, Side::Left | Side::Top) {
        parts.reverse();
    }
    *tile = Tile::Split(flow, parts);
}

/// Moves `pane` to one side of the group that holds `beside`, or without a side among its tabs.
pub fn dock(tile: &mut Tile, pane: &Pane, beside: &Pane, side: Option<Side>) {
    if pane == beside || group_of(tile, beside).is_none() {
        return;
    }
    remove(tile, pane);
    match (group_of(tile, beside), side) {
        (Some(Tile::Tabs(panes)), None) => panes.push(pane.clone()),
        (Some(group), Some(side)) => split(group, pane.clone(), side, 0.5),
        _ => {}
    }
}

/// `path` leads from part to part, down to the split whose parts get these shares.
pub fn resize(tile: &mut Tile, path: &[usize], shares: &[f32]) {
    let Tile::Split(_, parts) = tile else { return };
    match path {
        [] => parts.iter_mut().zip(shares).for_each(|((own, _), &share)| *own = share),
        [first, rest @ ..] => parts.get_mut(*first).into_iter().for_each(|(_, part)| resize(part, rest, shares)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pane_is_split_off_and_docked_back_without_a_trace() {
        let before = Tile::Tabs(vec![Pane::Message, Pane::Log]);
        let mut tile = before.clone();
        dock(&mut tile, &Pane::Log, &Pane::Message, Some(Side::Top));
        let [log, message] = [Pane::Log, Pane::Message].map(|pane| (0.5, Tile::Tabs(vec![pane])));
        assert_eq!(tile, Tile::Split(Flow::Down, vec![log, message]));
        dock(&mut tile, &Pane::Log, &Pane::Log, Some(Side::Left));
        dock(&mut tile, &Pane::Log, &Pane::Message, None);
        assert_eq!(tile, before);
    }
}
