//! Clock times and dates, and the ticks that they stand for in a demo.

mod calendar;
mod range;
mod wall_time;

pub(crate) use self::calendar::timestamp;
pub use self::{
    calendar::{Day, Period, Zone, start_of},
    range::{Place, Range},
    wall_time::WallTime,
};
