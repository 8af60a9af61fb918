//! The convention for a map's outline, which `docs/positions.md` specifies.

use serde::{Deserialize, Serialize};

use crate::{ParseError, limits, position::is_in_range};

/// A map seen from above, as lines in the coordinates of its [positions](crate::Position).
///
/// ```
/// # use tickreel_format::Outline;
/// let wall = [[10.0, 0.0], [10.0, 15.0]];
/// let outline = Outline::new([0.0, 0.0, 40.0, 30.0], [wall])?;
/// assert_eq!(outline.lines()[0], wall);
/// # Ok::<(), tickreel_format::ParseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Outline {
    bounds: [f64; 4],
    lines: Vec<Vec<[f64; 2]>>,
}

#[derive(Deserialize)]
struct Unchecked {
    bounds: [f64; 4],
    lines: Option<Vec<Vec<[f64; 2]>>>,
}

impl TryFrom<Unchecked> for Outline {
    type Error = ParseError;

    fn try_from(Unchecked { bounds, lines }: Unchecked) -> Result<Self, ParseError> {
        Self::new(bounds, lines.unwrap_or_default())
    }
}

impl Outline {
    /// An outline with the bounds `[x0, y0, x1, y1]` and any number of lines. Each line joins its points in turn, so a
    /// closed shape ends with its first point.
    ///
    /// This fails unless `x0 < x1` and `y0 < y1`, every line has two points or more, there are no more than
    /// [`limits::OUTLINE_POINTS`] in all, and every number is within [`limits::POSITION_VALUE`].
    pub fn new(
        bounds: [f64; 4],
        lines: impl IntoIterator<Item = impl IntoIterator<Item = [f64; 2]>>,
    ) -> Result<Self, ParseError> {
        let max = limits::POSITION_VALUE;
        let [x0, y0, x1, y1] = bounds;
        if !(bounds.into_iter().all(is_in_range) && x0 < x1 && y0 < y1) {
            return Err(ParseError::new(format!(
                "an outline's bounds are [x0, y0, x1, y1], from -{max:e} to {max:e}, with x0 < x1 and y0 < y1"
            )));
        }
        let mut checked = Vec::new();
        let mut room = limits::OUTLINE_POINTS;
        for line in lines {
            let number = checked.len() + 1;
            let line: Vec<_> = line.into_iter().take(room + 1).collect();
            room = room
                .checked_sub(line.len())
                .ok_or_else(|| ParseError::new(format!("an outline has at most {} points", limits::OUTLINE_POINTS)))?;
            if line.len() < 2 {
                return Err(ParseError::new(format!("the outline's line {number} has fewer than two points")));
            }
            if !line.iter().flatten().copied().all(is_in_range) {
                let message = format!("the outline's line {number} has a number that is not from -{max:e} to {max:e}");
                return Err(ParseError::new(message));
            }
            checked.push(line);
        }
        Ok(Self { bounds, lines: checked })
    }

    /// The part of the ground that a viewer shows at first: `[x0, y0, x1, y1]`.
    pub fn bounds(&self) -> [f64; 4] {
        self.bounds
    }

    /// The lines, each as its points `[x, y]`.
    pub fn lines(&self) -> &[Vec<[f64; 2]>] {
        &self.lines
    }
}
