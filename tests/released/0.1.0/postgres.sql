--
-- PostgreSQL database dump
--

\restrict 63ZVUdcHggRq3OiQfTOTbkyEHPxWXqMDEYoGSwLSG7hyIOv9W0ul9oaY508Mdk3

-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: _sqlx_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);


--
-- Name: answers; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.answers (
    repo text NOT NULL,
    key text NOT NULL,
    used_at bigint NOT NULL,
    format bigint NOT NULL,
    line bigint NOT NULL,
    answer text NOT NULL
);


--
-- Name: comments; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.comments (
    repo text NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    in_reply_to text NOT NULL,
    path text NOT NULL,
    diff_hunk text NOT NULL,
    body text NOT NULL,
    author text NOT NULL,
    url text NOT NULL,
    created_at text NOT NULL,
    recallable boolean NOT NULL,
    updated_at text DEFAULT ''::text NOT NULL,
    pull_request bigint DEFAULT 0 NOT NULL,
    by_pull_request_author bigint DEFAULT 0 NOT NULL,
    outcome text DEFAULT 'unknown'::text NOT NULL,
    fix_old text DEFAULT ''::text NOT NULL,
    fix_new text DEFAULT ''::text NOT NULL
);


--
-- Name: findings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.findings (
    repo text NOT NULL,
    fingerprint text NOT NULL,
    review_id text NOT NULL,
    found_at bigint NOT NULL,
    source text NOT NULL,
    path text NOT NULL,
    code text NOT NULL,
    message text NOT NULL,
    feedback text NOT NULL
);


--
-- Name: forgotten; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.forgotten (
    repos text NOT NULL,
    author text NOT NULL
);


--
-- Name: histories; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.histories (
    repo text NOT NULL,
    model text DEFAULT ''::text NOT NULL,
    sync_cursor text DEFAULT ''::text NOT NULL,
    synced_at text DEFAULT ''::text NOT NULL
);


--
-- Name: jobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.jobs (
    id text NOT NULL,
    kind text NOT NULL,
    repo text NOT NULL,
    pull_request text NOT NULL,
    lane text NOT NULL,
    pool text NOT NULL,
    format bigint NOT NULL,
    task text NOT NULL,
    state text NOT NULL,
    attempts bigint NOT NULL,
    holder text NOT NULL,
    due_at bigint NOT NULL,
    note text NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);


--
-- Name: pull_requests; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pull_requests (
    repo text NOT NULL,
    number bigint NOT NULL,
    format bigint NOT NULL,
    seen bytea,
    record text NOT NULL,
    feedback text NOT NULL,
    updated_at bigint NOT NULL
);


--
-- Name: reviews; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.reviews (
    id text NOT NULL,
    repo text NOT NULL,
    finished_at bigint NOT NULL,
    format bigint NOT NULL,
    result bytea NOT NULL,
    owner text NOT NULL
);


--
-- Name: synced_pull_requests; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.synced_pull_requests (
    repo text NOT NULL,
    number bigint NOT NULL,
    version text NOT NULL
);


--
-- Data for Name: _sqlx_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	comments and reviews	2026-12-26 11:52:34.16411+00	t	\\xd0973cdd9bbd852c52cc376cad5001c9c52bb6e90fd8cad9e8bd5a907661f586de577d0f9740b68e4682e3598b3aac1b	21428867
2	answers	2026-12-26 11:52:34.186835+00	t	\\x213886a583d4ca7b8d564678ab4298d317380cd39941d3e31800fb10f2de4dbcef552549b4b9f480809b43848a0bf940	5802843
3	history	2026-12-26 11:52:34.193253+00	t	\\xb6404ecdf831a0bda60482e40462d8e397d0a8481b9b7f57b83760707ffe8f5f4df5063ba8a5f4de9fa12804757ee2c0	18202902
4	delivery	2026-12-26 11:52:34.21217+00	t	\\xade06c41d495d8fd2cca311989ffc452ffc139e26b1faefa01160335f5fabbd77a999388a54c80c13b479e204267288c	10236472
\.


--
-- Data for Name: answers; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.answers (repo, key, used_at, format, line, answer) FROM stdin;
127.0.0.1/lab/acme/tools/widgets	0c7052a3f1fbc6a7072f63e5132ab6f6117680f50d23918bacafc3eda6dfab6c	1798285955886391	1	0	\nfunc f0() {\n\ta()\n\tfile, err := os.Open(one)\n\tb()\n}\n
127.0.0.1/lab/acme/tools/widgets	4d2b28811804966b5f357abb49713c046569de230b87a38880db9c241e500359	1798285955874252	1	5	{"issues": [{"category": "check", "message": "The error from os.Open is ignored.", "check": "Open no file.", "severity": "warning", "line": 5, "confidence": "high"}]}
127.0.0.1/lab/acme/tools/widgets	64f0fa2af5fdaabe9e3048c0bc2467dfa83e4fa1ccf37dacc4be1347bd329de4	1798285955898879	1	0	{"summary": "It opens a file.", "teaser": "Opens a file."}
\.


--
-- Data for Name: comments; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.comments (repo, id, in_reply_to, path, diff_hunk, body, author, url, created_at, recallable, updated_at, pull_request, by_pull_request_author, outcome, fix_old, fix_new) FROM stdin;
git.example.com/acme/widgets	3		report/import.go	@@ -8,0 +9,3 @@\n+\tfile, err := os.Open(path)\n+\tvar report Report\n+\terr = json.NewDecoder(file).Decode(&report)	The file is never closed. Add a defer file.Close() after opening it.	reviewer-2	https://git.example.com/acme/widgets/pull/15#discussion_r3		t		15	0	unknown		
git.example.com/acme/widgets	4		web/style.css	@@ -3,1 +3,2 @@\n .banner {\n+  color: #ff0000;	Use the palette's variable rather than a literal colour.	reviewer-2	https://git.example.com/acme/widgets/pull/18#discussion_r4		t		18	0	unknown		
git.example.com/acme/widgets	1		cache/disk.go	@@ -20,2 +20,3 @@\n func read(path string) (*Entry, error) {\n+\tfile, _ := os.Open(path)	The error from os.Open is ignored here. Please check it and return it.	reviewer-1	https://git.example.com/acme/widgets/pull/12#discussion_r1		t		12	0	reported_fixed		
\.


--
-- Data for Name: findings; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.findings (repo, fingerprint, review_id, found_at, source, path, code, message, feedback) FROM stdin;
127.0.0.1/lab/acme/tools/widgets	341d0aa9e9899453	56c775af-fc64-5903-b992-bcb92d38143c	1798285955945973	model	read.go	\tfile, _ := os.Open(one)	The error from os.Open is ignored.	accepted
\.


--
-- Data for Name: forgotten; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.forgotten (repos, author) FROM stdin;
*	ed380416ab43785f507c1622ab1deca4e6d46880b4ea591fcd383a702168d282
\.


--
-- Data for Name: histories; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.histories (repo, model, sync_cursor, synced_at) FROM stdin;
git.example.com/acme/widgets	sentence-transformers/all-MiniLM-L6-v2		
\.


--
-- Data for Name: jobs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.jobs (id, kind, repo, pull_request, lane, pool, format, task, state, attempts, holder, due_at, note, created_at, updated_at) FROM stdin;
56c775af-fc64-5903-b992-bcb92d38143c	review	127.0.0.1/lab/acme/tools/widgets	http://127.0.0.1:40921/lab/acme/tools/widgets/-/merge_requests/1	http://127.0.0.1:40921/lab/acme/tools/widgets/-/merge_requests/1	model	1	{"kind":"review"}	done	1		1798285955956810	Review complete: 1 finding (1 warning). Opens a file.	1798285955136909	1798285955956810
\.


--
-- Data for Name: pull_requests; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.pull_requests (repo, number, format, seen, record, feedback, updated_at) FROM stdin;
127.0.0.1/lab/acme/tools/widgets	1	1	\\x0ae0010a07726561642e676f1210b6bb357576c3fc5648247c21bcefc0d01a02090a22be010a07726561642e676f10051805200128023a05636865636b400249cdccccccccccec3f5222546865206572726f722066726f6d206f732e4f70656e2069732069676e6f7265642e5a0d4f70656e206e6f2066696c652e6210333431643061613965393839393435336a180966696c652c205f203a3d206f732e4f70656e286f6e6529723a080510051a1a0966696c652c20657272203a3d206f732e4f70656e286f6e652922180966696c652c205f203a3d206f732e4f70656e286f6e6529	{"latest":{"id":"56c775af-fc64-5903-b992-bcb92d38143c","head":"488ad317e113ed177edc5a69c37c1366960cf924","finished_at":{"secs_since_epoch":1798285955,"nanos_since_epoch":941037328}},"posted":"52fbc7874ff6464d5cb44910402d40b084151f53e04c8b68d75b6ef4341198ef","said":[{"review":"3d9689cd4926","file":"2afeb2e02182","spot":"ea65f040d030","line":5,"fingerprint":"341d0aa9e9899453","patch":[1,"f60ec9a24941"]}]}	{}	1798285955941039
\.


--
-- Data for Name: reviews; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.reviews (id, repo, finished_at, format, result, owner) FROM stdin;
56c775af-fc64-5903-b992-bcb92d38143c	127.0.0.1/lab/acme/tools/widgets	1798285955	1	\\x0a2435366337373561662d666336342d353930332d623939322d62636239326433383134336312203132372e302e302e312f6c61622f61636d652f746f6f6c732f776964676574731a283438386164333137653131336564313737656463356136396333376331333636393630636639323420012a870152657669657720636f6d706c6574653a20312066696e64696e67202831207761726e696e67292e20312066696c65206368616e67656420282b31202d31293a20312072657669657765642e204974206f70656e7320612066696c652e2043493a206e6f6e652e205265766965776572733a2072657669657765722028726571756573746564292e323552657669657720636f6d706c6574653a20312066696e64696e67202831207761726e696e67292e204f70656e7320612066696c652e3a27726561642e676f3a206d6f6469666965642c202b31202d310a20207e20626f6479206f6620663042110a07726561642e676f18032001280130014abe010a07726561642e676f10051805200128023a05636865636b400249cdccccccccccec3f5222546865206572726f722066726f6d206f732e4f70656e2069732069676e6f7265642e5a0d4f70656e206e6f2066696c652e6210333431643061613965393839393435336a180966696c652c205f203a3d206f732e4f70656e286f6e6529723a080510051a1a0966696c652c20657272203a3d206f732e4f70656e286f6e652922180966696c652c205f203a3d206f732e4f70656e286f6e65296a07636f6d6d6974736a0566696c65736a0873657474696e6773721f0a0a67656e65726174696f6e12110a087363726970746564100218c8012014721e0a0a726566696e656d656e7412100a08736372697074656410011864200a7a0e0a0a636f6e746578745f6d7310017a110a0d67656e65726174696f6e5f6d7310047a110a0d726566696e656d656e745f6d7310027a0d0a08746f74616c5f6d7310f6058a0140687474703a2f2f3132372e302e302e313a34303932312f6c61622f61636d652f746f6f6c732f776964676574732f2d2f6d657267655f72657175657374732f31	
\.


--
-- Data for Name: synced_pull_requests; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.synced_pull_requests (repo, number, version) FROM stdin;
\.


--
-- Name: _sqlx_migrations _sqlx_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);


--
-- Name: answers answers_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.answers
    ADD CONSTRAINT answers_pkey PRIMARY KEY (repo, key);


--
-- Name: comments comments_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.comments
    ADD CONSTRAINT comments_pkey PRIMARY KEY (repo, id);


--
-- Name: findings findings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_pkey PRIMARY KEY (repo, fingerprint, review_id);


--
-- Name: forgotten forgotten_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.forgotten
    ADD CONSTRAINT forgotten_pkey PRIMARY KEY (repos, author);


--
-- Name: histories histories_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.histories
    ADD CONSTRAINT histories_pkey PRIMARY KEY (repo);


--
-- Name: jobs jobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);


--
-- Name: pull_requests pull_requests_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pull_requests
    ADD CONSTRAINT pull_requests_pkey PRIMARY KEY (repo, number);


--
-- Name: reviews reviews_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (id);


--
-- Name: synced_pull_requests synced_pull_requests_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.synced_pull_requests
    ADD CONSTRAINT synced_pull_requests_pkey PRIMARY KEY (repo, number);


--
-- Name: answers_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX answers_by_age ON public.answers USING btree (used_at);


--
-- Name: answers_by_use; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX answers_by_use ON public.answers USING btree (repo, used_at);


--
-- Name: comments_by_pull_request; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX comments_by_pull_request ON public.comments USING btree (repo, pull_request);


--
-- Name: comments_by_thread; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX comments_by_thread ON public.comments USING btree (repo, in_reply_to);


--
-- Name: findings_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX findings_by_age ON public.findings USING btree (found_at) WHERE (feedback = ''::text);


--
-- Name: findings_with_feedback; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX findings_with_feedback ON public.findings USING btree (repo, found_at) WHERE (feedback <> ''::text);


--
-- Name: jobs_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_by_age ON public.jobs USING btree (created_at);


--
-- Name: jobs_by_lane; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_by_lane ON public.jobs USING btree (lane, state);


--
-- Name: jobs_by_state; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_by_state ON public.jobs USING btree (state, due_at);


--
-- Name: pull_requests_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX pull_requests_by_age ON public.pull_requests USING btree (updated_at);


--
-- Name: reviews_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX reviews_by_age ON public.reviews USING btree (finished_at);


--
-- PostgreSQL database dump complete
--

\unrestrict 63ZVUdcHggRq3OiQfTOTbkyEHPxWXqMDEYoGSwLSG7hyIOv9W0ul9oaY508Mdk3

