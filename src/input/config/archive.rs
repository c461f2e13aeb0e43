//! Unpacks the tables of a zip or tar.gz archive in memory. Nothing is ever written to the disk.

use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use indexmap::IndexMap;
use rawzip::{CompressionMethod, ZipArchive};

use super::limits::{self, exceeded};

/// The bytes of each member of an archive, by its name.
pub type Members = IndexMap<String, Vec<u8>>;

/// The first bytes of a zip file.
const ZIP_START: &[u8] = b"PK";
/// The first bytes of a gzip file.
const GZIP_START: &[u8] = &[0x1f, 0x8b];
/// The length from which the name of a tar member is no path that a file system would take.
const OVERLONG_NAME: usize = 4096;

/// Whether a file is named like an archive.
pub fn is_named(name: &str) -> bool {
    [".zip", ".gz", ".tgz", ".tar"].iter().any(|ending| name.to_lowercase().ends_with(ending))
}

/// The name of the one file that `name` holds, if it is named like `table.csv.gz`.
pub fn lone_member(name: &str) -> Option<&str> {
    name.strip_suffix(".gz")?.rsplit('/').next().filter(|member| !member.to_lowercase().ends_with(".tar"))
}

/// Whether a file begins as one that gzip has compressed.
pub fn is_gzip(start: &[u8]) -> bool {
    start.starts_with(GZIP_START)
}

/// The members that could be tables, or why they cannot be read. All members together may take `room` bytes.
pub fn unpack(name: &str, bytes: &[u8], room: usize) -> Result<Members, String> {
    let mut unpacker = Unpacker { tables: Members::new(), members_seen: 0, room: room as u64 };
    let outcome = match (lone_member(name), is_gzip(bytes)) {
        (Some(member), true) => unpacker.add_table(member, 0, &mut MultiGzDecoder::new(bytes)),
        (None, true) => unpacker.add_tar(&mut MultiGzDecoder::new(bytes)),
        // A browser may have undone the compression.
        (Some(member), false) => unpacker.add_table(member, 0, &mut &*bytes),
        (None, false) if bytes.starts_with(ZIP_START) => unpacker.add_zip(bytes),
        (None, false) => unpacker.add_tar(&mut &*bytes),
    };
    outcome.map_err(|error| describe(&error))?;
    Ok(unpacker.tables)
}

/// The message for a failure to unpack.
fn describe(error: &io::Error) -> String {
    /// A library's message may quote the damaged bytes, so it is cut to this many characters.
    const LONGEST_CAUSE: usize = 80;
    let message = error.to_string();
    if error.kind() == io::ErrorKind::QuotaExceeded {
        return message;
    }
    let cause: String = message.chars().take_while(|c| !c.is_control()).take(LONGEST_CAUSE).collect();
    format!("it is not a sound zip or tar.gz archive ({cause}); download it again")
}

/// Whether a member is named like a table. The `._` twin that macOS adds to each file is none.
fn is_table(name: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    [".yaml", ".yml", ".json", ".csv"].iter().any(|ending| file.ends_with(ending))
        && !file.starts_with("._")
        && !name.contains(char::is_control)
}

/// The error for an archive that passes the limit on `what`.
fn past_limit(what: &str, limit: usize) -> io::Error {
    io::Error::new(io::ErrorKind::QuotaExceeded, exceeded(what, limit))
}

fn out_of_room() -> io::Error {
    past_limit("bytes in all files, with archives unpacked,", limits::TOTAL_BYTES)
}

/// Collects the tables of one archive, and holds it to the limits on the way.
struct Unpacker {
    tables: Members,
    members_seen: usize,
    /// The bytes that the remaining members may take.
    room: u64,
}

impl Unpacker {
    /// Counts a member, and keeps it if it is a table. The `stated_size` allows a quick refusal, but is not trusted.
    fn add_member(&mut self, name: &str, stated_size: u64, contents: &mut dyn Read) -> io::Result<()> {
        self.members_seen += 1;
        if self.members_seen > limits::MEMBERS {
            return Err(past_limit("members of an archive", limits::MEMBERS));
        }
        let name = name.replace('\\', "/");
        if is_table(&name) {
            self.add_table(&name, stated_size, contents)
        } else {
            self.take_room(stated_size)
        }
    }

    fn add_table(&mut self, name: &str, stated_size: u64, contents: &mut dyn Read) -> io::Result<()> {
        const LARGEST_TABLE: u64 = limits::FILE_BYTES as u64;
        let mut bytes = Vec::new();
        if stated_size <= LARGEST_TABLE.min(self.room) {
            contents.take(LARGEST_TABLE + 1).read_to_end(&mut bytes)?;
        }
        let size = stated_size.max(bytes.len() as u64);
        if size > LARGEST_TABLE {
            return Err(past_limit("bytes in a file, also in an archive,", limits::FILE_BYTES));
        }
        self.take_room(size)?;
        if self.tables.insert(name.trim_start_matches("./").into(), bytes).is_some() {
            return Err(io::Error::other("two members have one name"));
        }
        Ok(())
    }

    fn take_room(&mut self, size: u64) -> io::Result<()> {
        self.room = self.room.checked_sub(size).ok_or_else(out_of_room)?;
        Ok(())
    }

    fn add_zip(&mut self, bytes: &[u8]) -> io::Result<()> {
        let archive = ZipArchive::from_slice(bytes).map_err(io::Error::other)?;
        let mut headers = archive.entries();
        let mut packed_bytes = 0;
        while let Some(header) = headers.next_entry().map_err(io::Error::other)? {
            let name = String::from_utf8_lossy(header.file_path().as_ref()).into_owned();
            let entry = archive.get_entry(header.wayfinder()).map_err(io::Error::other)?;
            packed_bytes += entry.data().len();
            if packed_bytes > bytes.len() {
                return Err(io::Error::other("its members overlap"));
            }
            let contents: Box<dyn Read> = match header.compression_method() {
                CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
                // A member that is no table is never read, so its compression does not matter.
                method if method == CompressionMethod::STORE || !is_table(&name) => Box::new(entry.data()),
                _ => return Err(io::Error::other("it is compressed in another way than by deflate")),
            };
            self.add_member(&name, header.uncompressed_size_hint(), &mut entry.verifying_reader(contents))?;
        }
        Ok(())
    }

    fn add_tar(&mut self, stream: &mut dyn Read) -> io::Result<()> {
        // Headers and long names take room too.
        let mut stream = stream.take(self.room + 1);
        let outcome = self.add_tar_members(&mut stream);
        if stream.limit() == 0 { Err(out_of_room()) } else { outcome }
    }

    fn add_tar_members(&mut self, stream: &mut dyn Read) -> io::Result<()> {
        let mut archive = tar::Archive::new(stream);
        for entry in archive.entries()? {
            let mut entry = entry?;
            let is_file = entry.header().entry_type().is_file() && entry.path_bytes().len() < OVERLONG_NAME;
            // Folders and links go without a name, so that they count towards the limits but are not kept.
            let name =
                if is_file { String::from_utf8_lossy(&entry.path_bytes()).into() } else { String::new() };
            self.add_member(&name, entry.size(), &mut entry)?;
        }
        // The checksum of gzip comes last.
        io::copy(archive.into_inner(), &mut io::sink())?;
        Ok(())
    }
}
