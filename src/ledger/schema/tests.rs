use std::collections::BTreeSet;

use super::{Body, Record};

/// Written by version 0.1.0, with every kind of record that it had.
const RELEASED: &str = include_str!("../../../tests/fixtures/format-1/ledger/journal/000001.jsonl");
const RELEASED_KINDS: usize = 35;

#[test]
fn each_released_record_is_read_and_written_back_byte_for_byte() {
    let mut kinds = BTreeSet::new();
    for line in RELEASED.lines() {
        let record: Record = serde_json::from_str(line).unwrap();
        assert_ne!(record.body, Body::Unknown);
        assert_eq!(serde_json::to_string(&record).unwrap(), line);
        kinds.insert(serde_json::to_value(&record).unwrap()["kind"].to_string());
    }
    assert_eq!(kinds.len(), RELEASED_KINDS, "{kinds:?}");
}
