CREATE TABLE sessions (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    id TEXT NOT NULL,
    path TEXT NOT NULL,
    cwd TEXT NOT NULL,
    headless INTEGER NOT NULL,
    folders TEXT NOT NULL DEFAULT '[]',  -- every folder that it worked in, for later exclusions
    harvested REAL NOT NULL DEFAULT 0,  -- when it last grew; retention counts from here
    UNIQUE (source, id)
);

CREATE TABLE turns (
    id TEXT PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    position INTEGER NOT NULL,
    at REAL NOT NULL,
    human INTEGER NOT NULL DEFAULT 1,
    headless INTEGER NOT NULL DEFAULT 0,
    calls INTEGER NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    claim REAL NOT NULL DEFAULT 0,  -- of the sessions that hold it, the lowest claim owns it
    spare INTEGER NOT NULL DEFAULT 0,  -- from a poorer copy of the session
    log TEXT NOT NULL DEFAULT '',
    brief BLOB NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX turns_by_session ON turns (session, position, human, headless);
CREATE INDEX turns_by_time ON turns (at);

-- History that a fork copied. The turn itself is stored once.
CREATE TABLE copies (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    turn TEXT NOT NULL REFERENCES turns ON DELETE CASCADE,
    position INTEGER NOT NULL,
    PRIMARY KEY (session, turn)
);
CREATE INDEX copies_by_turn ON copies (turn);

-- What a subagent with a log of its own did during a turn.
CREATE TABLE delegated (
    id TEXT PRIMARY KEY,
    turn TEXT NOT NULL REFERENCES turns ON DELETE CASCADE,
    body BLOB NOT NULL
);
CREATE INDEX delegated_by_turn ON delegated (turn);

CREATE TABLE logs (
    path TEXT PRIMARY KEY,  -- of a skipped log, its digest
    stamp TEXT NOT NULL,  -- empty until it has been read to its end
    session INTEGER REFERENCES sessions ON DELETE SET NULL,
    name TEXT NOT NULL,  -- the id that the log gives itself
    skip TEXT NOT NULL,
    damaged INTEGER NOT NULL,
    drift INTEGER NOT NULL,
    error TEXT NOT NULL,
    bookmark BLOB
);
CREATE INDEX logs_by_session ON logs (session);
CREATE INDEX logs_by_name ON logs (name);

-- Sessions that were excluded or expired, so that a second copy does not bring them back.
CREATE TABLE forgotten (source TEXT NOT NULL, id TEXT NOT NULL, why TEXT NOT NULL, PRIMARY KEY (source, id));

-- The settings that the stored sessions were last brought in line with.
CREATE TABLE harvest_notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE VIEW minable_turns AS
SELECT turns.id, session, source, position, at, brief FROM turns JOIN sessions ON key = session
WHERE human AND (NOT turns.headless OR EXISTS (SELECT 1 FROM harvest_notes WHERE name = 'headless' AND value = 'mine'));
