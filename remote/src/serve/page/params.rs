//! The filters in a URL: what they mean, and what to tell someone who has mistyped one.

use axum::http::StatusCode;
use jiff::{SignedDuration, Timestamp, civil::Time, tz::TimeZone};

use crate::serve::{
    catalogue::{Filter, Hours, Phrase, Player, When, parse_date, parse_time, parse_zone},
    refusal::Refusal,
};

/// The longest text of a filter. It bounds the work of one search.
pub const TEXT_CHARS_MAX: usize = 100;

/// A field of the search form.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Player,
    Chat,
    Date,
    Time,
    LastDate,
    LastTime,
    Zone,
    Map,
    Server,
    Mark,
}

impl Field {
    /// The fields that are always in view, and those under "More filters".
    pub const MAIN: [Self; 4] = [Self::Player, Self::Chat, Self::Date, Self::Time];
    pub const MORE: [Self; 6] = [Self::Map, Self::Server, Self::LastDate, Self::LastTime, Self::Mark, Self::Zone];
    pub const PHRASES: [Self; 4] = [Self::Map, Self::Server, Self::Chat, Self::Mark];

    /// The field's name in the URL.
    pub fn name(self) -> &'static str {
        match self {
            Self::Player => "player",
            Self::Chat => "chat",
            Self::Date => "date",
            Self::Time => "time",
            Self::LastDate => "date_to",
            Self::LastTime => "time_to",
            Self::Zone => "tz",
            Self::Map => "map",
            Self::Server => "server",
            Self::Mark => "mark",
        }
    }
}

/// What is wrong with a field, as a sentence.
pub type Mistake = (Field, &'static str);

/// A URL's parameters, without the empty ones.
pub struct Params(Vec<(String, String)>);

impl Params {
    pub fn parse(query: Option<&str>) -> Self {
        let pairs: Vec<(String, String)> = serde_urlencoded::from_str(query.unwrap_or_default()).unwrap_or_default();
        Self(pairs.into_iter().filter(|(_, value)| !value.is_empty()).collect())
    }

    /// A parameter exactly as it was given.
    pub fn exact(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// What was typed into a field; empty if nothing was.
    pub fn get(&self, field: Field) -> &str {
        self.exact(field.name()).unwrap_or_default().trim()
    }

    pub fn is_search(&self) -> bool {
        Field::MAIN.into_iter().chain(Field::MORE).any(|field| field != Field::Zone && !self.get(field).is_empty())
    }

    pub fn has_time(&self) -> bool {
        [Field::Date, Field::Time, Field::LastDate, Field::LastTime].into_iter().any(|it| !self.get(it).is_empty())
    }

    /// Whether the page is to have only one match, with as many of its fitting lines as a page can take.
    pub fn wants_all_lines(&self) -> bool {
        self.exact("lines") == Some("all")
    }

    /// The position in the list after which this page starts.
    pub fn after(&self) -> Result<Option<i64>, Refusal> {
        let after = self.exact("after").map(str::parse).transpose();
        after.map_err(|_| Refusal(StatusCode::BAD_REQUEST, "this link to a page of matches is not complete"))
    }

    /// The query for another page of the same list, with its `?` unless it is empty.
    pub fn query_for_page(&self, after: Option<i64>) -> String {
        let names = ["id", "name"].into_iter().chain(Field::MAIN.into_iter().chain(Field::MORE).map(Field::name));
        let after = after.map(|after| after.to_string());
        query(names.map(|name| (name, self.exact(name))).chain([("after", after.as_deref())]))
    }

    /// For a search at one time of day, the query for the same search from an hour before to an hour after it.
    pub fn query_for_hours_around(&self) -> Option<String> {
        let time = parse_time(self.get(Field::Time)).ok().filter(|_| self.get(Field::LastTime).is_empty())?.first;
        let hour = SignedDuration::from_hours(1);
        let (first, last) = (time.wrapping_sub(hour), time.wrapping_add(hour));
        // A part of the day that crosses midnight belongs to the day on which it starts.
        let day = |field| {
            let day = parse_date(self.get(field)).ok()?;
            Some(if first > time { day.yesterday().ok()? } else { day }.to_string())
        };
        let value_of = |field| match field {
            Field::Date | Field::LastDate => day(field),
            Field::Time => Some(first.strftime("%H:%M").to_string()),
            Field::LastTime => Some(last.strftime("%H:%M").to_string()),
            _ => Some(self.get(field).to_owned()),
        };
        let values = Vec::from_iter(Field::MAIN.into_iter().chain(Field::MORE).map(|field| (field, value_of(field))));
        Some(query(values.iter().map(|(field, value)| (field.name(), value.as_deref()))))
    }

    pub fn filter(&self) -> Result<Filter, Vec<Mistake>> {
        let mut mistakes = Vec::new();
        let like = |typed: &str| Player::like(typed).ok_or("Type a part of a name, or an id.");
        let player = self.read(Field::Player, like, &mut mistakes);
        let [map, server, chat, mark] = Field::PHRASES.map(|field| self.read(field, Phrase::parse, &mut mistakes));
        let [first_day, last_day] =
            [Field::Date, Field::LastDate].map(|field| self.read(field, parse_date, &mut mistakes));
        if first_day.zip(last_day).is_some_and(|(first, last)| last < first) {
            mistakes.push((Field::LastDate, "This is before the first date."));
        }
        let hours = match [Field::Time, Field::LastTime].map(|field| self.read(field, parse_time, &mut mistakes)) {
            [None, None] => None,
            [Some(one), None] => Some(one),
            [first, Some(last)] => Some(Hours { first: first.map_or(Time::MIN, |first| first.first), ..last }),
        };
        let zone = self.read(Field::Zone, parse_zone, &mut mistakes).unwrap_or(TimeZone::UTC);
        let when = When { zone, first_day, last_day: last_day.or(first_day), hours };
        let wants_all_lines = self.wants_all_lines();
        if mistakes.is_empty() {
            Ok(Filter { player, map, server, chat, mark, when, wants_all_lines })
        } else {
            Err(mistakes)
        }
    }

    fn read<T>(
        &self,
        field: Field,
        parse: impl Fn(&str) -> Result<T, &'static str>,
        mistakes: &mut Vec<Mistake>,
    ) -> Option<T> {
        let typed = Some(self.get(field)).filter(|typed| !typed.is_empty())?;
        let parsed =
            if typed.chars().count() > TEXT_CHARS_MAX { Err("Use at most 100 characters.") } else { parse(typed) };
        parsed.map_err(|mistake| mistakes.push((field, mistake))).ok()
    }
}

/// A URL's query of the parameters that have a value, with its `?` unless it is empty.
pub fn query<'a>(pairs: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> String {
    let given = pairs.into_iter().filter_map(|(name, value)| Some((name, value.filter(|value| !value.is_empty())?)));
    let encoded = serde_urlencoded::to_string(Vec::from_iter(given)).unwrap_or_default();
    if encoded.is_empty() { encoded } else { format!("?{encoded}") }
}

/// What to call a zone on the page.
pub fn zone_name(zone: &TimeZone) -> String {
    match zone.iana_name() {
        Some(name) => name.into(),
        None if zone.to_offset(Timestamp::UNIX_EPOCH).is_zero() => "UTC".into(),
        None => Timestamp::UNIX_EPOCH.to_zoned_datetime(zone.clone()).strftime("UTC%:z").to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_is_read_as_people_type_it() {
        for (query, expected) in [
            ("tz=utc", "UTC"),
            ("tz=%2B01:00", "UTC+01:00"),
            ("tz=+0530", "UTC+05:30"),
            ("tz=UTC+02", "UTC+02:00"),
            ("tz=-08", "UTC-08:00"),
        ] {
            assert_eq!(zone_name(&Params::parse(Some(query)).filter().ok().unwrap().when.zone), expected, "{query}");
        }
    }
}
