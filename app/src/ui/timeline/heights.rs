//! Shares the timeline's height among its lanes.

pub const EXPANDED: f32 = 34.0;
const MAX_STRETCH: f32 = 3.0;
/// A collapsed lane's name can still be read at this height.
pub const THIN: f32 = 12.0;
const MAX_COLLAPSED: f32 = 19.0;
/// When the user collapses all lanes, they get this thin so that all fit.
const THINNEST: f32 = 3.0;

#[derive(Clone, Copy)]
pub struct HeightRequest {
    /// With `None`, the lane is expanded if there is room.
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

pub fn distribute(requests: &[HeightRequest], room: f32) -> Vec<Height> {
    let first = |request: &HeightRequest| {
        let is_collapsed = request.is_collapsed.unwrap_or(request.height.is_none());
        Height { points: if is_collapsed { THIN } else { request.height.unwrap_or(EXPANDED) }, is_collapsed }
    };
    let mut heights: Vec<Height> = requests.iter().map(first).collect();
    if requests.iter().all(|request| request.is_collapsed == Some(true)) {
        let points = (room / requests.len() as f32).clamp(THINNEST, MAX_COLLAPSED);
        return vec![Height { points, is_collapsed: true }; requests.len()];
    }
    let mut spare = room - heights.iter().map(|height| height.points).sum::<f32>();
    let mut undecided: Vec<usize> = (0..requests.len())
        .filter(|&lane| requests[lane].is_collapsed.is_none() && heights[lane].is_collapsed)
        .collect();
    undecided.sort_by_key(|&lane| requests[lane].rank);
    for (count, lane) in undecided.into_iter().enumerate() {
        if count == 0 || spare >= EXPANDED - THIN {
            heights[lane] = Height { points: EXPANDED, is_collapsed: false };
            spare -= EXPANDED - THIN;
        }
    }
    for (is_collapsed, most) in [(true, MAX_COLLAPSED - THIN), (false, (MAX_STRETCH - 1.0) * EXPANDED)] {
        let grows = |lane: &usize| {
            heights[*lane].is_collapsed == is_collapsed && (is_collapsed || requests[*lane].height.is_none())
        };
        let growing: Vec<usize> = (0..requests.len()).filter(grows).collect();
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
        let requests = [2, 0, 3, 0, 1, 1].map(|rank| HeightRequest { is_collapsed: None, height: None, rank });
        let collapsed: Vec<_> = distribute(&requests, 170.0).iter().map(|height| height.is_collapsed).collect();
        assert_eq!(collapsed, [true, false, true, false, false, false]);
        let fifty = [HeightRequest { is_collapsed: Some(true), height: None, rank: 0 }; 50];
        assert_eq!(distribute(&fifty, 200.0), [Height { points: 4.0, is_collapsed: true }; 50]);
    }
}
