//! Lists the files in a tar or zip archive, without unpacking it.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use super::disk;

/// A list ends at either limit, so that a huge or crafted archive cannot stall a hook.
const MAX_MEMBERS: usize = 20_000;
const MAX_UNPACKED_BYTES: u64 = 64 << 20;

/// The members that could be listed. There are none if the file is no archive of a known kind.
pub fn members(path: &Path) -> Vec<String> {
    read_members(path).unwrap_or_default()
}

fn read_members(path: &Path) -> io::Result<Vec<String>> {
    let (file, _) = disk::open_regular(path)?;
    let mut reader = BufReader::new(file);

    match reader.fill_buf()? {
        [b'P', b'K', 3, 4, ..] => {
            let archive = zip::ZipArchive::new(reader)?;
            let names = archive.file_names().take(MAX_MEMBERS);
            Ok(names.flatten().map(String::from).collect())
        }
        [0x1f, 0x8b, ..] => tar_members(flate2::bufread::GzDecoder::new(reader)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => tar_members(zstd::Decoder::with_buffer(reader)?),
        _ => tar_members(reader),
    }
}

fn tar_members(reader: impl Read) -> io::Result<Vec<String>> {
    let mut archive = tar::Archive::new(reader.take(MAX_UNPACKED_BYTES));
    let entries = archive.entries()?.map_while(Result::ok).take(MAX_MEMBERS);
    let names = entries.map(|entry| String::from_utf8_lossy(&entry.path_bytes()).into_owned());
    Ok(names.collect())
}
