CREATE TABLE rollouts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs,
    turn TEXT REFERENCES turns ON DELETE CASCADE,
    repo TEXT NOT NULL,  -- of a task from a file, for later exclusions
    setting TEXT NOT NULL,  -- a digest of the task without its checks, the skill and the target
    attempt INTEGER NOT NULL,
    scored INTEGER NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX rollouts_by_setting ON rollouts (setting, attempt);
CREATE INDEX rollouts_by_turn ON rollouts (turn);
CREATE INDEX rollouts_by_run ON rollouts (run);
