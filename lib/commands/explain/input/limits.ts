export const MIB = 1024 * 1024;

/** Layers of tar and compression, one inside another. A `.tar.gz` is two. */
export const MAX_LAYERS = 8;

/** One file on disk, with all that it unpacks to. */
export const MAX_FILE = 64 * 1024 * MIB;

/** One audit entry or one object, in characters. */
export const MAX_RECORD = 16 * MIB;

/** Past `FREE_EXPANSION`, a file may unpack to this many times its own size. */
export const MAX_EXPANSION = 500;
export const FREE_EXPANSION = 128 * MIB;

/** The requests, objects, Events and lines that are kept in memory, of all files together. */
export const MAX_KEPT = 2_000_000;
