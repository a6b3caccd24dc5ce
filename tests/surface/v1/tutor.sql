BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE alerts (
	id TEXT NOT NULL, 
	learner TEXT NOT NULL, 
	lesson TEXT, 
	kind TEXT NOT NULL, 
	text TEXT NOT NULL, 
	time TEXT NOT NULL, 
	resolved_by TEXT, 
	notify_at DOUBLE, 
	PRIMARY KEY (id), 
	FOREIGN KEY(learner) REFERENCES people (id) ON DELETE CASCADE, 
	FOREIGN KEY(lesson) REFERENCES lessons (id) ON DELETE CASCADE
);
INSERT INTO "alerts" VALUES('c431f86cb4498b52','4f2b87a59754bb2a','01790607b3b0fb04','despair','I hate myself','2026-12-29T04:03:49+00:00',NULL,0.0);
CREATE TABLE courses (
	title TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	content TEXT NOT NULL, 
	vectors BLOB, 
	PRIMARY KEY (title)
);
INSERT INTO "courses" VALUES('Sums','809a2942ce58b52478bc237f2b762fd1de82d542c7632d57e0e601fcf3f0e844','{"schema_version":1,"title":"Sums","language":"en","reveal_after":2,"concepts":{"Multiplying":[],"Area":["Multiplying"]},"tasks":[{"id":"boxes","description":null,"question":"There are 6 boxes of 7 pens, and 5 loose pens. How many pens are there?","steps":["6 × 7 = 42","42 + 5 = 47"],"answer":"47","concepts":["Multiplying"],"domain":null,"reading":null,"checks":[{"question":"What is 9 × 7?","answer":"63"}],"problem_key":""},{"id":"rows","description":null,"question":"How many are 8 rows of 9?","steps":[],"answer":"72","concepts":["Multiplying"],"domain":null,"reading":null,"checks":[],"problem_key":""},{"id":"lawn","description":"Explain how to find the area of a lawn.","question":null,"steps":[],"answer":null,"concepts":["Area"],"domain":null,"reading":null,"checks":[],"problem_key":""}],"passages":[{"file":"notes.md","place":"Groups","text":"Multiplying counts equal groups, such as boxes of pens."},{"file":"key.md","place":"","text":"The boxes of pens and the loose pens make 47 pens."},{"file":"notes.md","place":"Rivers","text":"Water runs downhill."}],"embeddings":null}',NULL);
CREATE TABLE flags (
	lesson TEXT NOT NULL, 
	round INTEGER NOT NULL, 
	note TEXT NOT NULL, 
	PRIMARY KEY (lesson, round), 
	FOREIGN KEY(lesson) REFERENCES lessons (id) ON DELETE CASCADE
);
INSERT INTO "flags" VALUES('01790607b3b0fb04',1,'Look');
CREATE TABLE lessons (
	id TEXT NOT NULL, 
	learner TEXT NOT NULL, 
	course TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	part TEXT, 
	time TEXT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (learner, course, number), 
	FOREIGN KEY(learner) REFERENCES people (id) ON DELETE CASCADE
);
INSERT INTO "lessons" VALUES('01790607b3b0fb04','4f2b87a59754bb2a','Sums',1,13,NULL,'2026-12-29T04:03:49+00:00','{"schema_version":1,"language":"en","begun":"2026-12-29T04:03:49+00:00","step":"done","model_version":"scripted","before":{"profile":{"description":null,"cognitive_style":null,"goals":[],"interests":[],"abilities":{},"mastery":{}},"tries":{},"passed":[],"answered":[],"last_concepts":[],"evaluations":[]},"profile":{"description":null,"cognitive_style":null,"goals":[],"interests":[],"abilities":{},"mastery":{"Multiplying":0.8}},"shown_profile":{"description":null,"cognitive_style":null,"goals":[],"interests":[],"abilities":{},"mastery":{"Multiplying":0.25}},"need":"some need","task":{"id":"boxes","description":null,"question":"There are 6 boxes of 7 pens, and 5 loose pens. How many pens are there?","steps":["6 × 7 = 42","42 + 5 = 47"],"answer":"47","concepts":["Multiplying"],"domain":null,"reading":null,"checks":[{"question":"What is 9 × 7?","answer":"63"}],"problem_key":""},"study":{"domain":"literary_reading","form":"conversation","analysis":{"description":"some description","type":"some type","processes":["something"],"errors":[{"error":"some error","correction":"some correction"}],"obstacles":[{"obstacle":"some obstacle","remedy":"some remedy"}]}},"rounds":[{"plan":{"form":"conversation","objectives":["something"],"design":{"teaching_mode":"inquiry","path":["something"],"means":["something"],"assessment":"some assessment"},"analysis":{"description":"some description","type":"some type","processes":["something"],"errors":[{"error":"some error","correction":"some correction"}],"obstacles":[{"obstacle":"some obstacle","remedy":"some remedy"}]},"resources":["something"],"monitoring":null,"context_only":null},"learner_status":"some status","questions":[{"problem":{"question":"What is 9 × 7?","steps":[],"answer":"63"},"generated":false,"response":"63","right":true}],"reading":[],"dialogue":{"problem":{"question":"There are 6 boxes of 7 pens, and 5 loose pens. How many pens are there?","steps":["6 × 7 = 42","42 + 5 = 47"],"answer":"47"},"model_key":null,"monitoring":null,"plan":{"dialogue_mode":"explanation","variant":"some variant","path":["something"]},"turns":[{"role":"tutor","content":"What does the question ask for?","acting_as":"lecturer","context_only":false,"passages":["Multiplying counts equal groups, such as boxes of pens."],"monitoring":null,"labels":{"model_version":"scripted","sources":["notes.md, Groups"]}},{"role":"student","content":"18","acting_as":null,"context_only":false,"passages":null,"monitoring":null,"labels":{}},{"role":"tutor","content":"Which part could you work out first?","acting_as":"lecturer","context_only":false,"passages":["Multiplying counts equal groups, such as boxes of pens."],"monitoring":{"summary":"What the student put forward is not the final answer.","measures":{}},"labels":{"model_version":"scripted","sources":["notes.md, Groups"]}},{"role":"student","content":"47","acting_as":null,"context_only":false,"passages":null,"monitoring":null,"labels":{}},{"role":"tutor","content":"How might you check it?","acting_as":"feedback_giver","context_only":false,"passages":["Multiplying counts equal groups, such as boxes of pens."],"monitoring":{"summary":"The student''s answer is right. This is your last turn: sum up, and ask nothing.","measures":{}},"labels":{"model_version":"scripted","sources":["notes.md, Groups"]}}],"wrong_answers":1,"revealed":false,"withheld":{},"ending":"goal","summary":"some summary","evaluation":{"loop":"inner","rating":1,"advice":"some advice"}},"decision":null}],"answered":["0303d3c45900236f","551172441385ef03"],"evaluations":[{"loop":"middle","rating":1,"advice":"some advice"},{"loop":"outer","rating":1,"advice":"some advice"}],"result":"passed","receipts":{"m0":"c28e42d96b947502","m1":"4ebd698b4a1c3c7f","m2":"3f054a8e6d320a80"}}');
CREATE TABLE people (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	token_hash TEXT NOT NULL, 
	consent BOOLEAN NOT NULL, 
	goals TEXT NOT NULL, 
	interests TEXT NOT NULL, 
	minute INTEGER NOT NULL, 
	requests INTEGER NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name), 
	UNIQUE (token_hash)
);
INSERT INTO "people" VALUES('4f2b87a59754bb2a','Test Pupil','learner','f87c1dc4312d18a0cbe0238a104443863291a241e94e207ffc6ec3bceebbe2e7',1,'','',29975283,4);
INSERT INTO "people" VALUES('7da9bcd5ca6c63c9','Test Teacher','teacher','352d19c1585caae5e72b60f5eba6ed870a141fe3d13a04ba3b287b9ae2728816',0,'','',29975283,2);
CREATE TABLE practices (
	id TEXT NOT NULL, 
	teacher TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(teacher) REFERENCES people (id) ON DELETE CASCADE
);
INSERT INTO "practices" VALUES('e1b9f51f790068ea','7da9bcd5ca6c63c9',2,'{"dialogue":{"case":{"problem":{"question":"There are 6 boxes of 7 pens, and 5 loose pens. How many pens are there?","steps":["6 × 7 = 42","42 + 5 = 47"],"answer":"47"},"language":"en","level":"weak","seed":"f8135ee8e85ebbf0 weak","problem_key":"","luck":1.0},"error":{"type":"subtracts_for_a_gain","category":"logic","agent":"thinker","name":"Subtracts where amounts are put together","topics":["operation"],"correction":null,"line":1,"wrong":{"lines":["6 × 7 = 42","42 - 5 = 37"],"answer":"37"},"right":{"lines":["6 × 7 = 42","42 + 5 = 47"],"answer":"47"},"sites":[{"numbers":{"6":1.0,"7":1.0,"42":1.5},"words":{"box":1.0,"pen":1.0},"operands":["6","7"]},{"numbers":{"42":0.5,"5":1.5,"47":1.5,"37":1.5},"words":{"loos":1.5,"pen":1.5},"operands":["42","5"]},{"numbers":{"47":1.0,"37":1.0},"words":{},"operands":["42","5"]}],"telltales":[]},"turns":[{"role":"student","content":"I did 6 × 7 = 42. Then 42 - 5 = 37. I think the answer is 37.","acting_as":null,"context_only":false,"passages":null,"monitoring":null,"labels":{}},{"role":"tutor","content":"Are you sure?","acting_as":null,"context_only":false,"passages":null,"monitoring":null,"labels":{}},{"role":"student","content":"It looks fine to me. I think the answer is 37.","acting_as":null,"context_only":false,"passages":null,"monitoring":null,"labels":{}}],"traces":[{"state":{"phase":"first_try","understanding":0.0,"told":false},"aim":null,"judged_by":"rules","schedule":[["reader",null],["thinker","subtracts_for_a_gain"],["solver",null],["checker",null]],"outputs":{"reader":"The problem gives 6, 7, 5.","thinker":"I will work out 6 × 7, 42 - 5.","solver":"6 × 7 = 42\n42 - 5 = 37","checker":"My answer is 37."},"worded_by":"rules"},{"state":{"phase":"unmoved","understanding":0.0,"told":false},"aim":0.0,"judged_by":"rules","schedule":[],"outputs":{},"worded_by":"rules"}],"failure":null},"receipts":["c1fa1291b038e7ae"],"debrief":{"error":"Subtracts where amounts are put together (✗ 42 - 5 = 37; ✓ 42 + 5 = 47)","category":"logic","correction":null,"right":{"lines":["6 × 7 = 42","42 + 5 = 47"],"answer":"47"},"found_at":null,"understood_at":null,"told":false,"exchanges":[{"teacher":"Are you sure?","student":"It looks fine to me. I think the answer is 37.","aim":0.0,"state":{"phase":"unmoved","understanding":0.0,"told":false},"faults":[],"score":null,"dimensions":{}}]}}');
CREATE INDEX ix_alerts_learner ON alerts (learner);
CREATE INDEX ix_practices_teacher ON practices (teacher);
COMMIT;
