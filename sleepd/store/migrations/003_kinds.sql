CREATE TABLE kinds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    about TEXT NOT NULL DEFAULT '',
    source TEXT NOT NULL DEFAULT '',  -- whose sessions `about` was written from
    parent INTEGER,  -- the kind that it was split from
    pinned INTEGER NOT NULL DEFAULT 0,  -- the person shaped it, so no model merges or splits it
    ignored INTEGER NOT NULL DEFAULT 0,
    chosen INTEGER NOT NULL DEFAULT 0,  -- the person gave it its name
    bereft INTEGER NOT NULL DEFAULT 0  -- it has lost some of what it was written from, so an exclusion takes its words
);

-- Every name that a kind has had, so that it keeps its identity through renames and merges.
CREATE TABLE kind_names (
    name TEXT PRIMARY KEY,
    kind INTEGER NOT NULL REFERENCES kinds ON DELETE CASCADE
);
CREATE INDEX kind_names_by_kind ON kind_names (kind);

CREATE TABLE members (
    turn TEXT PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
    kind INTEGER REFERENCES kinds,  -- NULL: a one-off
    sorted INTEGER NOT NULL  -- 0: the model has yet to look at it
);
CREATE INDEX members_by_kind ON members (kind);

-- Turns that were read for lessons.
CREATE TABLE studied (turn TEXT PRIMARY KEY REFERENCES turns ON DELETE CASCADE);

CREATE TABLE stumbles (
    turn TEXT NOT NULL REFERENCES turns ON DELETE CASCADE,
    signature TEXT NOT NULL,
    PRIMARY KEY (turn, signature)
);
CREATE INDEX stumbles_by_signature ON stumbles (signature);

CREATE TABLE lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    kind INTEGER REFERENCES kinds,
    gist TEXT NOT NULL,  -- written with held-out turns in view, so it only serves to recognise the lesson again
    everywhere INTEGER NOT NULL,
    project TEXT,
    rule TEXT NOT NULL DEFAULT '',  -- this and the next two are written from training turns alone
    reason TEXT NOT NULL DEFAULT '',
    skill TEXT NOT NULL DEFAULT '',
    doubted INTEGER NOT NULL DEFAULT 0,  -- on a second look it was no lesson
    basis TEXT NOT NULL DEFAULT '',  -- a digest of what the rule and checks were last written from
    tries INTEGER NOT NULL DEFAULT 0,  -- on that basis
    refused TEXT NOT NULL DEFAULT '',  -- why its last checks were dropped, one to a line
    landed INTEGER NOT NULL DEFAULT 0,
    bereft INTEGER NOT NULL DEFAULT 0  -- as for a kind
);
CREATE INDEX lessons_by_kind ON lessons (kind);

CREATE TABLE sightings (
    lesson INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    turn TEXT REFERENCES turns ON DELETE CASCADE,  -- NULL: "remember this"
    about TEXT REFERENCES turns ON DELETE SET NULL,  -- the request whose attempt was corrected
    at REAL NOT NULL,
    quote TEXT NOT NULL,
    standing INTEGER NOT NULL,
    redone INTEGER NOT NULL,
    stumble TEXT NOT NULL,  -- its signature, if nobody spoke and a command failed
    cwd TEXT NOT NULL,  -- where an agent passed it on, if one did
    UNIQUE (lesson, turn)
);
CREATE INDEX sightings_by_turn ON sightings (turn);
CREATE INDEX sightings_by_about ON sightings (about);

-- Of two lessons that contradict each other, the one stated last holds.
CREATE TABLE conflicts (
    one INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    other INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    PRIMARY KEY (one, other)
);

-- What the person asked to have remembered, until a night makes a lesson of it.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL,
    cwd TEXT NOT NULL,
    at REAL NOT NULL,
    agent TEXT NOT NULL  -- whose model passed it on; empty if it was typed at our command line
);

CREATE TABLE checks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind INTEGER NOT NULL REFERENCES kinds ON DELETE CASCADE,
    lesson INTEGER REFERENCES lessons ON DELETE CASCADE,  -- the lesson that it tests
    role TEXT NOT NULL,
    type TEXT NOT NULL,
    value TEXT NOT NULL,
    source TEXT NOT NULL,  -- whose sessions it was written from; empty if by hand
    tools INTEGER NOT NULL,  -- whether it was written for a target with tools
    state TEXT NOT NULL  -- proved, by hand, unproved (it awaits the judge), or removed (by the person)
);
CREATE INDEX checks_by_kind ON checks (kind);
CREATE INDEX checks_by_lesson ON checks (lesson);

CREATE TABLE sides (session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, split TEXT NOT NULL);

-- What the last night found that each lesson still lacks.
CREATE TABLE waits (
    lesson INTEGER PRIMARY KEY REFERENCES lessons ON DELETE CASCADE,
    needs INTEGER NOT NULL,
    untestable TEXT NOT NULL,
    set_aside TEXT NOT NULL  -- how many of its tasks cannot be replayed, and the commonest cause
);

-- How much of a full batch each model can take. A failed call halves it.
CREATE TABLE appetites (model TEXT PRIMARY KEY, share REAL NOT NULL);

-- What was learned from a turn goes with it, unless it is in a skill by now or the person made it theirs.
CREATE TRIGGER forget_lesson AFTER DELETE ON sightings BEGIN
    UPDATE lessons SET bereft = 1 WHERE id = old.lesson;
    UPDATE kinds SET bereft = 1 WHERE id = (SELECT kind FROM lessons WHERE id = old.lesson);
    DELETE FROM lessons WHERE id = old.lesson AND NOT landed
        AND NOT EXISTS (SELECT 1 FROM sightings WHERE lesson = old.lesson);
END;
CREATE TRIGGER turn_moved AFTER UPDATE OF kind ON members WHEN old.kind IS NOT new.kind BEGIN
    UPDATE kinds SET bereft = 1 WHERE id = old.kind;
END;
CREATE TRIGGER forget_kind_of_turn AFTER DELETE ON members BEGIN
    UPDATE kinds SET bereft = 1 WHERE id = old.kind;
    DELETE FROM kinds WHERE id = old.kind AND NOT pinned
        AND NOT EXISTS (SELECT 1 FROM members WHERE kind = old.kind)
        AND NOT EXISTS (SELECT 1 FROM lessons WHERE kind = old.kind);
END;
CREATE TRIGGER forget_kind_of_lesson AFTER DELETE ON lessons BEGIN
    UPDATE kinds SET bereft = 1 WHERE id = old.kind;
    DELETE FROM kinds WHERE id = old.kind AND NOT pinned
        AND NOT EXISTS (SELECT 1 FROM members WHERE kind = old.kind)
        AND NOT EXISTS (SELECT 1 FROM lessons WHERE kind = old.kind);
END;
