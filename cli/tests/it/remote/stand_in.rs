//! A stand-in for S3, with one bucket named `demos`.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use tickreel_suite::http::{Message, answer, answer_range};

/// The date of every object.
pub const DATE: &str = "1994-11-06T08:49:37Z";

pub type Objects = BTreeMap<String, Vec<u8>>;

fn etag(bytes: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    format!("\"{:x}\"", hasher.finish())
}

fn version(bytes: &[u8]) -> String {
    format!("ETag: {}\r\nLast-Modified: Sun, 06 Nov 1994 08:49:37 GMT\r\n", etag(bytes))
}

fn xml(inner: &str) -> Vec<u8> {
    answer(200, "", format!("<Result>{inner}</Result>").as_bytes())
}

/// What S3 would answer. A listing has `page_keys` keys to a page.
pub fn usual(request: &Message, objects: &mut Objects, page_keys: usize) -> Vec<u8> {
    let (method, rest) = request.line.split_once(" /demos").unwrap();
    let target = rest.split(' ').next().unwrap();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let key = path.trim_start_matches('/');
    match (method, objects.get(key)) {
        ("GET", _) if key.is_empty() => page(query, objects, page_keys),
        ("GET", Some(bytes)) => answer_range(request, bytes, &version(bytes)),
        ("HEAD", Some(bytes)) => {
            let (size, version) = (bytes.len(), version(bytes));
            format!("HTTP/1.1 200 X\r\nConnection: close\r\nContent-Length: {size}\r\n{version}\r\n").into()
        }
        ("POST", _) if query.starts_with("uploads") => {
            objects.remove("parts");
            xml("<UploadId>1</UploadId>")
        }
        ("POST", _) => {
            let parts = objects.remove("parts").unwrap();
            objects.insert(key.into(), parts);
            xml("<ETag>1</ETag>")
        }
        ("PUT", _) => {
            objects.entry(if query.is_empty() { key } else { "parts" }.into()).or_default().extend(&request.body);
            answer(200, &version(&request.body), b"")
        }
        _ => answer(404, "", b""),
    }
}

fn page(query: &str, objects: &Objects, page_keys: usize) -> Vec<u8> {
    let value = |name: &str| {
        let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        value.unwrap_or_default().replace("%2F", "/").replace("%7E", "~")
    };
    let (prefix, after, first) = (value("prefix"), value("start-after"), value("continuation-token"));
    let numbered = objects.iter().enumerate().skip(first.parse().unwrap_or(0));
    let mut left = numbered.filter(|(_, (key, _))| key.starts_with(&prefix) && **key > after);
    let entry = |(_, (key, bytes)): (usize, (&String, &Vec<u8>))| {
        let (size, etag) = (bytes.len(), etag(bytes).replace('"', "&quot;"));
        format!(
            "<Contents><Key>{key}</Key><Size>{size}</Size><LastModified>{DATE}</LastModified><ETag>{etag}</ETag></Contents>"
        )
    };
    let entries: String = left.by_ref().take(page_keys).map(entry).collect();
    let next = left.next().map(|(number, _)| format!("<NextContinuationToken>{number}</NextContinuationToken>"));
    xml(&(entries + &next.unwrap_or_default()))
}
