//! Delimited text of any length, which may be compressed. Only its start is held in memory.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::rc::Rc;

use flate2::bufread::MultiGzDecoder;

use super::dialect::Dialect;
use super::rows::RowReader;
use crate::config::archive::is_gzip;
use crate::config::limits::{self, exceeded};

/// The bytes at the start of a stream from which its layout is decided.
const START_BYTES: u64 = 1 << 18;

/// The size of the buffers through which the bytes pass.
const BUFFER_BYTES: usize = 1 << 16;

pub struct TextStream<'r> {
    start: Vec<u8>,
    rest: Box<dyn Read + 'r>,
}

impl<'r> TextStream<'r> {
    /// Opens the `bytes` of a file. A byte-order mark selects UTF-16. Other bytes pass as they are, so that only the
    /// cells in use need be text.
    pub fn open(bytes: impl Read + 'r) -> io::Result<Self> {
        let mut bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
        let plain: Box<dyn Read> =
            if is_gzip(bytes.fill_buf()?) { Box::new(Expanding::new(bytes)) } else { Box::new(bytes) };
        let mut rest =
            encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
        let mut start = Vec::new();
        rest.by_ref().take(START_BYTES).read_to_end(&mut start)?;
        Ok(Self { start, rest: Box::new(rest) })
    }

    /// The first bytes, without any last line that is cut short.
    pub fn start(&self) -> &[u8] {
        let is_whole_text = (self.start.len() as u64) < START_BYTES;
        match self.start.iter().rposition(|byte| b"\r\n".contains(byte)) {
            Some(last_line_end) if !is_whole_text => &self.start[..=last_line_end],
            _ => &self.start,
        }
    }

    /// All rows from the first on, with the comments among them.
    pub fn rows(self, dialect: Dialect) -> RowReader<impl Read> {
        dialect.rows(Cursor::new(self.start).chain(self.rest)).without_padding()
    }
}

/// A gzip stream that fails as soon as it has expanded further than real data do.
struct Expanding<R> {
    decoder: MultiGzDecoder<BufReader<Counting<R>>>,
    packed_bytes: Rc<Cell<usize>>,
    expanded_bytes: usize,
}

impl<R: Read> Expanding<R> {
    fn new(bytes: R) -> Self {
        let packed_bytes = Rc::new(Cell::new(0));
        let decoder = MultiGzDecoder::new(BufReader::new(Counting { bytes, count: packed_bytes.clone() }));
        Self { decoder, packed_bytes, expanded_bytes: 0 }
    }
}

impl<R: Read> Read for Expanding<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |error| io::Error::other(format!("it is not a sound gzip file ({error})"));
        let count = self.decoder.read(buffer).map_err(damaged)?;
        self.expanded_bytes += count;
        if self.expanded_bytes
            > limits::FREELY_EXPANDED_BYTES.max(limits::EXPANSION * self.packed_bytes.get())
        {
            let message = exceeded("the factor by which a compressed file expands", limits::EXPANSION);
            return Err(io::Error::other(format!("{message}; if the file is sound, unpack it")));
        }
        Ok(count)
    }
}

/// A reader that counts the bytes that pass through it.
struct Counting<R> {
    bytes: R,
    count: Rc<Cell<usize>>,
}

impl<R: Read> Read for Counting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.count.set(self.count.get() + count);
        Ok(count)
    }
}
