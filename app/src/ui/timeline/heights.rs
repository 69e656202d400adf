//! Shares the timeline's height among its lanes.

pub const EXPANDED: f32 = 34.0;
const MAX_STRETCH: f32 = 3.0;
/// A collapsed lane's name can still be read at this height.
pub const THIN: f32 = 12.0;
const ROOMY: f32 = 19.0;
/// When the user collapses all lanes, they get this thin so that all fit.
const THINNEST: f32 = 3.0;

#[derive(Clone, Copy)]
pub struct Wish {
    /// `None` leaves it to the room that there is.
    pub is_collapsed: Option<bool>,
    pub height: Option<f32>,
    /// Lanes with a lower number are expanded first, and the very first even if others must then be scrolled to.
    pub rank: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Height {
    pub points: f32,
    pub is_collapsed: bool,
}

pub fn share_out(wishes: &[Wish], room: f32) -> Vec<Height> {
    let first = |wish: &Wish| {
        let is_collapsed = wish.is_collapsed.unwrap_or(wish.height.is_none());
        Height { points: if is_collapsed { THIN } else { wish.height.unwrap_or(EXPANDED) }, is_collapsed }
    };
    let mut heights: Vec<Height> = wishes.iter().map(first).collect();
    if wishes.iter().all(|wish| wish.is_collapsed == Some(true)) {
        let points = (room / wishes.len() as f32).clamp(THINNEST, ROOMY);
        return vec![Height { points, is_collapsed: true }; wishes.len()];
    }
    let mut spare = room - heights.iter().map(|height| height.points).sum::<f32>();
    let mut undecided: Vec<usize> =
        (0..wishes.len()).filter(|&lane| wishes[lane].is_collapsed.is_none() && heights[lane].is_collapsed).collect();
    undecided.sort_by_key(|&lane| wishes[lane].rank);
    for (count, lane) in undecided.into_iter().enumerate() {
        if count == 0 || spare >= EXPANDED - THIN {
            heights[lane] = Height { points: EXPANDED, is_collapsed: false };
            spare -= EXPANDED - THIN;
        }
    }
    for (is_collapsed, most) in [(true, ROOMY - THIN), (false, (MAX_STRETCH - 1.0) * EXPANDED)] {
        let grows = |lane: &usize| {
            heights[*lane].is_collapsed == is_collapsed && (is_collapsed || wishes[*lane].height.is_none())
        };
        let growing: Vec<usize> = (0..wishes.len()).filter(grows).collect();
        let more = (spare / growing.len().max(1) as f32).floor().clamp(0.0, most);
        for lane in growing {
            heights[lane].points += more;
            spare -= more;
        }
    }
    heights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lanes_that_matter_most_get_the_room_and_fifty_collapsed_ones_fit() {
        let wishes = [2, 0, 3, 0, 1, 1].map(|rank| Wish { is_collapsed: None, height: None, rank });
        let collapsed: Vec<_> = share_out(&wishes, 170.0).iter().map(|height| height.is_collapsed).collect();
        assert_eq!(collapsed, [true, false, true, false, false, false]);
        let fifty = [Wish { is_collapsed: Some(true), height: None, rank: 0 }; 50];
        assert_eq!(share_out(&fifty, 200.0), [Height { points: 4.0, is_collapsed: true }; 50]);
    }
}
