SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.memori_count_delete() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO '$user', 'public'
    AS $$ BEGIN
    UPDATE memori_owners SET memories = memories - 1 WHERE owner = old.owner AND old.status = 'active';
    DELETE FROM memori_owners WHERE owner = old.owner AND memories = 0 AND old.status = 'active';
    RETURN NULL;
END $$;
CREATE FUNCTION public.memori_count_insert() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO '$user', 'public'
    AS $$ BEGIN
    INSERT INTO memori_owners SELECT new.owner, new.namespace, 1 WHERE new.status = 'active'
    ON CONFLICT (owner, namespace) DO UPDATE SET memories = memori_owners.memories + 1;
    RETURN NULL;
END $$;
CREATE FUNCTION public.memori_count_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO '$user', 'public'
    AS $$ BEGIN
    INSERT INTO memori_owners SELECT new.owner, new.namespace, 1 WHERE new.status = 'active'
    ON CONFLICT (owner, namespace) DO UPDATE SET memories = memori_owners.memories + 1;
    UPDATE memori_owners SET memories = memories - 1 WHERE owner = old.owner AND old.status = 'active';
    DELETE FROM memori_owners WHERE owner = old.owner AND memories = 0 AND old.status = 'active';
    RETURN NULL;
END $$;
CREATE FUNCTION public.memori_postings(prefixed text[]) RETURNS TABLE(term text, ids text)
    LANGUAGE plpgsql STABLE
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$ BEGIN RETURN QUERY
    SELECT asked, (
        SELECT json_agg(id)::text FROM memori_long_term_memory WHERE search @@ quote_literal(asked)::tsquery
    ) FROM unnest(prefixed) AS asked;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.memori_alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.memori_audit (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    namespace character varying NOT NULL,
    user_id character varying NOT NULL,
    action character varying NOT NULL,
    memory_id bigint,
    by_user character varying NOT NULL,
    by_agent character varying NOT NULL,
    source character varying NOT NULL
);
CREATE SEQUENCE public.memori_audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.memori_audit_id_seq OWNED BY public.memori_audit.id;
CREATE TABLE public.memori_catalogs (
    namespace character varying NOT NULL,
    user_id character varying NOT NULL,
    source character varying NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    digest character varying NOT NULL,
    content character varying NOT NULL
);
CREATE TABLE public.memori_chat_history (
    id bigint NOT NULL,
    uid character varying NOT NULL,
    namespace character varying NOT NULL,
    user_id character varying NOT NULL,
    agent_id character varying NOT NULL,
    session_id character varying NOT NULL,
    question character varying NOT NULL,
    answer character varying,
    sql character varying,
    steps integer NOT NULL,
    route character varying,
    status character varying NOT NULL,
    attempts integer NOT NULL,
    outages integer NOT NULL,
    error character varying,
    extractions integer NOT NULL,
    extraction_failures integer NOT NULL,
    extraction_tokens integer NOT NULL,
    created_at timestamp with time zone NOT NULL,
    ready_at timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.memori_chat_history_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.memori_chat_history_id_seq OWNED BY public.memori_chat_history.id;
CREATE TABLE public.memori_choices (
    id bigint NOT NULL,
    turn_id bigint,
    uid character varying NOT NULL,
    namespace character varying NOT NULL,
    user_id character varying NOT NULL,
    horizon character varying NOT NULL,
    features character varying NOT NULL,
    static integer NOT NULL,
    chosen integer NOT NULL,
    probability double precision NOT NULL,
    reward double precision,
    judged double precision
);
CREATE SEQUENCE public.memori_choices_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.memori_choices_id_seq OWNED BY public.memori_choices.id;
CREATE TABLE public.memori_embeddings (
    id bigint NOT NULL,
    memory_id bigint NOT NULL,
    namespace character varying NOT NULL,
    owner character varying NOT NULL,
    model character varying NOT NULL,
    vector real[] NOT NULL
);
CREATE SEQUENCE public.memori_embeddings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.memori_embeddings_id_seq OWNED BY public.memori_embeddings.id;
CREATE TABLE public.memori_entities (
    memory_id bigint NOT NULL,
    slot character varying NOT NULL,
    namespace character varying NOT NULL,
    owner character varying NOT NULL,
    name character varying NOT NULL,
    type character varying NOT NULL
);
CREATE TABLE public.memori_long_term_memory (
    id bigint NOT NULL,
    namespace character varying NOT NULL,
    user_id character varying NOT NULL,
    agent_id character varying NOT NULL,
    session_id character varying NOT NULL,
    kind character varying NOT NULL,
    key character varying,
    text character varying NOT NULL,
    sql character varying,
    importance character varying NOT NULL,
    locked boolean NOT NULL,
    status character varying NOT NULL,
    source character varying NOT NULL,
    taught_by character varying NOT NULL,
    turn_id bigint,
    first_id bigint,
    uses integer NOT NULL,
    last_used_at timestamp with time zone NOT NULL,
    valid_from timestamp with time zone NOT NULL,
    valid_to timestamp with time zone,
    expires_at timestamp with time zone,
    metadata text,
    sources character varying,
    owner character varying NOT NULL,
    slot character varying NOT NULL,
    terms character varying NOT NULL,
    head character varying NOT NULL,
    search tsvector GENERATED ALWAYS AS (
CASE
    WHEN ((status)::text = 'active'::text) THEN array_to_tsvector(string_to_array((substr((owner)::text, 1, 10) || replace((terms)::text, ' '::text, (' '::text || substr((owner)::text, 1, 10)))), ' '::text))
    ELSE NULL::tsvector
END) STORED
);
CREATE SEQUENCE public.memori_long_term_memory_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.memori_long_term_memory_id_seq OWNED BY public.memori_long_term_memory.id;
CREATE TABLE public.memori_owners (
    owner character varying NOT NULL,
    namespace character varying NOT NULL,
    memories integer NOT NULL
);
CREATE TABLE public.memori_policies (
    id bigint NOT NULL,
    namespace character varying NOT NULL,
    horizon character varying NOT NULL,
    user_id character varying NOT NULL,
    status character varying NOT NULL,
    weights character varying NOT NULL,
    turns integer NOT NULL,
    users integer NOT NULL,
    gain double precision NOT NULL,
    margin double precision NOT NULL,
    trained_at timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.memori_policies_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.memori_policies_id_seq OWNED BY public.memori_policies.id;
CREATE TABLE public.memori_relationships (
    memory_id bigint NOT NULL,
    source_slot character varying NOT NULL,
    relation character varying NOT NULL,
    target_slot character varying NOT NULL,
    namespace character varying NOT NULL,
    owner character varying NOT NULL,
    source character varying NOT NULL,
    target character varying NOT NULL
);
CREATE TABLE public.memori_short_term_memory (
    memory_id bigint NOT NULL,
    namespace character varying NOT NULL,
    owner character varying NOT NULL,
    score double precision NOT NULL,
    importance_score double precision NOT NULL,
    frequency_score double precision NOT NULL,
    recency_score double precision NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE public.memori_steps (
    id bigint NOT NULL,
    turn_id bigint NOT NULL,
    uid character varying NOT NULL,
    namespace character varying NOT NULL,
    trace character varying,
    recall_ms double precision,
    tokens integer,
    sql character varying,
    verdicts character varying,
    fate character varying,
    error character varying,
    correction character varying,
    score double precision,
    reported_at timestamp with time zone,
    fingerprint character varying,
    follows bigint,
    due boolean NOT NULL
);
CREATE SEQUENCE public.memori_steps_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.memori_steps_id_seq OWNED BY public.memori_steps.id;
CREATE TABLE public.memori_upkeep_runs (
    namespace character varying NOT NULL,
    started_at timestamp with time zone NOT NULL,
    lease_until timestamp with time zone,
    finished_at timestamp with time zone
);
CREATE TABLE public.memori_users (
    namespace character varying NOT NULL,
    user_id character varying NOT NULL,
    summary character varying,
    lease character varying,
    lease_until timestamp with time zone
);
ALTER TABLE ONLY public.memori_audit ALTER COLUMN id SET DEFAULT nextval('public.memori_audit_id_seq'::regclass);
ALTER TABLE ONLY public.memori_chat_history ALTER COLUMN id SET DEFAULT nextval('public.memori_chat_history_id_seq'::regclass);
ALTER TABLE ONLY public.memori_choices ALTER COLUMN id SET DEFAULT nextval('public.memori_choices_id_seq'::regclass);
ALTER TABLE ONLY public.memori_embeddings ALTER COLUMN id SET DEFAULT nextval('public.memori_embeddings_id_seq'::regclass);
ALTER TABLE ONLY public.memori_long_term_memory ALTER COLUMN id SET DEFAULT nextval('public.memori_long_term_memory_id_seq'::regclass);
ALTER TABLE ONLY public.memori_policies ALTER COLUMN id SET DEFAULT nextval('public.memori_policies_id_seq'::regclass);
ALTER TABLE ONLY public.memori_steps ALTER COLUMN id SET DEFAULT nextval('public.memori_steps_id_seq'::regclass);
INSERT INTO public.memori_alembic_version VALUES ('0001');
INSERT INTO public.memori_audit VALUES (1, '2026-12-25 15:05:32.874817+00', 'default', '', 'added', 1, 'default', '', 'api');
INSERT INTO public.memori_audit VALUES (2, '2026-12-25 15:05:32.908865+00', 'default', 'ann', 'added', 2, 'ann', '', 'api');
INSERT INTO public.memori_audit VALUES (3, '2026-12-25 15:05:32.935234+00', 'default', 'bob', 'added', 3, 'bob', 'bot', 'api');
INSERT INTO public.memori_audit VALUES (4, '2026-12-25 15:05:32.968475+00', 'other', 'default', 'added', 4, 'default', '', 'api');
INSERT INTO public.memori_audit VALUES (5, '2026-12-25 15:05:33.133051+00', 'default', 'ann', 'added', 5, 'ann', '', 'rules');
INSERT INTO public.memori_audit VALUES (6, '2026-12-25 15:05:33.291814+00', 'default', 'ann', 'superseded', 5, 'ann', '', 'rules');
INSERT INTO public.memori_audit VALUES (7, '2026-12-25 15:05:33.301466+00', 'default', 'ann', 'added', 6, 'ann', '', 'rules');
INSERT INTO public.memori_audit VALUES (8, '2026-12-25 15:05:33.564915+00', 'default', 'ann', 'added', 7, 'ann', '', 'sql');
INSERT INTO public.memori_audit VALUES (9, '2026-12-25 15:05:33.607927+00', 'default', 'ann', 'added', 8, 'ann', '', 'experience');
INSERT INTO public.memori_audit VALUES (10, '2026-12-25 15:05:33.612507+00', 'default', 'ann', 'added', 9, 'ann', '', 'experience');
INSERT INTO public.memori_audit VALUES (11, '2026-12-25 15:05:34.028926+00', 'default', '', 'exported', NULL, '', '', 'api');
INSERT INTO public.memori_audit VALUES (12, '2026-12-25 15:05:34.028926+00', 'other', '', 'exported', NULL, '', '', 'api');
INSERT INTO public.memori_catalogs VALUES ('default', '', 'sync', '2026-12-25 15:05:32.831191+00', 'e32d52ea0e09c667593221ecceafef21', '{"dialect": "sqlite", "tables": [{"name": "loans", "columns": {"amount": "", "status": "", "score": ""}, "references": {}, "comments": {}, "gone": []}]}');
INSERT INTO public.memori_chat_history VALUES (1, '928ff0e9460e4a5cad7d832c65661f5c', 'default', 'ann', '', '', 'High-risk means a score below 650', 'Noted.', NULL, 1, NULL, 'done', 1, 0, NULL, 0, 0, 0, '2026-12-25 15:05:32.974006+00', '2026-12-25 15:05:32.974006+00');
INSERT INTO public.memori_chat_history VALUES (2, 'b4eb26bdcdb9412a84caf3e36b7460f2', 'default', 'ann', '', '', 'High-risk means a score below 750', 'Noted.', NULL, 1, NULL, 'done', 1, 0, NULL, 0, 0, 0, '2026-12-25 15:05:33.234337+00', '2026-12-25 15:05:33.234337+00');
INSERT INTO public.memori_chat_history VALUES (3, '560ee294882c441d8f959f3172d41f10', 'default', 'ann', '', '', 'Total of high-risk loans?', 'SELECT sum(amt) FROM loans WHERE score < 750 AND status = ''approved''', 'SELECT sum(amt) FROM loans WHERE score < 750 AND status = ''approved''', 1, NULL, 'done', 0, 0, NULL, 0, 0, 0, '2026-12-25 15:05:33.434054+00', '2026-12-25 15:05:33.434054+00');
INSERT INTO public.memori_chat_history VALUES (4, '835798b2ae4e4fa39a8ce3cd83b9fc46', 'default', 'ann', '', '', 'Total of high-risk loans?', 'SELECT sum(amount) FROM loans WHERE score < 750 AND status = ''approved''', 'SELECT sum(amount) FROM loans WHERE score < 750 AND status = ''approved''', 1, NULL, 'done', 0, 0, NULL, 0, 0, 0, '2026-12-25 15:05:33.48487+00', '2026-12-25 15:05:33.48487+00');
INSERT INTO public.memori_chat_history VALUES (5, 'baf8ef26e6494ee2aa87332c9c426c88', 'default', 'ann', '', '', 'Total of rejected loans by year?', 'SELECT sum(amount) FROM loans', 'SELECT sum(amount) FROM loans', 1, NULL, 'done', 0, 0, NULL, 0, 0, 0, '2026-12-25 15:05:33.700094+00', '2026-12-25 15:05:33.700094+00');
INSERT INTO public.memori_chat_history VALUES (6, '931f83c2d73642a286955d023b178518', 'default', 'ann', '', '', 'Jumbo means an amount over 700000', 'Noted.', NULL, 1, NULL, 'pending', 0, 0, NULL, 0, 0, 0, '2026-12-25 15:05:33.909479+00', '2026-12-25 15:05:33.909479+00');
INSERT INTO public.memori_choices VALUES (1, 5, 'baf8ef26e6494ee2aa87332c9c426c88', 'default', 'ann', 'episode', '[[0.69, 0.333, 1.0, 1.0, 1.0, 0.0, 0.2, 0.0, 0.0]]', 0, 0, 1, NULL, NULL);
INSERT INTO public.memori_embeddings VALUES (1, 1, 'default', '797a9a81aa44d29208e794c44ba229a3', 'openai/scripted:96', '{-0.061893262,-0.020082958,-0.019631866,0.04363071,-0.20389876,-0.061667476,0.06739118,0.12434178,0.12249419,-0.05509545,-0.049219575,-0.040591408,-0.17882045,0.029510252,-0.16438675,-0.12061503,-0.11697423,0.0318908,-0.08768852,-0.05195093,-0.0010565219,-0.08113026,-0.06213316,0.107996844,0.006120663,0.0010299052,-0.059595134,0.04744888,-0.038011674,-0.18600303,0.09951366,0.05154508,0.009120862,0.0063745086,0.014407723,0.15684749,0.23085792,-0.021403631,-0.069977954,0.06953569,0.08284163,0.0071527134,-0.28809738,0.014250895,-0.15422003,-0.11120845,-0.07784898,-0.026895555,-0.021248255,0.020424614,0.08040484,-0.016683795,0.15663177,0.026079103,0.012059806,0.08964928,-0.171039,-0.07793397,-0.1294057,0.07777065,-0.14315982,0.24146768,-0.13099512,-0.108463414,0.032354806,0.009778416,-0.13366354,0.07515194,-0.10250546,0.012238138,-0.086198084,-0.18228629,-0.15049319,0.014004563,0.072006434,-0.09696475,-0.069401935,0.12902814,0.121945046,-0.036484987,-0.017085923,0.27675408,-0.07997972,0.024671106,0.04873081,-0.13607061,-0.061312996,0.094243966,0.044010866,0.0728487,0.13662581,0.012309659,0.05642734,-0.05483499,0.01648645,0.024235265}');
INSERT INTO public.memori_embeddings VALUES (2, 2, 'default', '9c4adaac864229f30c350d04ff46df41', 'openai/scripted:96', '{0.002138468,-0.17027457,0.15524502,0.07718124,0.2012103,-0.02641008,0.10943373,-0.045703616,0.031389877,0.055775765,-0.1426828,0.01982621,-0.10700602,-0.041989047,-0.04289062,-0.1145353,0.06739884,-0.14497787,0.037092496,-0.22355093,0.03460871,0.08177271,-0.252501,-0.027115189,0.02325371,0.051259037,-0.01511347,-0.11338216,-0.040472,-0.070118524,-0.08580887,-0.03866766,0.19261037,-0.20504658,-0.012459294,0.21364397,-0.08283793,-0.1917253,-0.038982604,0.017217126,-0.16505043,0.031398106,-0.0327836,0.056792937,-0.059636965,0.16742256,0.031909227,-0.012675268,0.019708937,0.011349657,0.0026002277,-0.009988079,-0.12400435,0.14556569,0.038098954,0.007874023,-0.12636204,-0.01438,-0.020709919,0.18301073,-0.118891954,0.051815048,0.11147685,0.031825233,-0.029135287,0.091846466,0.06734453,0.20644423,-0.043091297,-0.038833458,-0.07460686,0.097739995,-0.12466941,0.05451662,0.09451054,0.05876736,-0.101198055,0.11648989,0.06909119,0.21084008,0.072152235,-0.025013587,0.11197369,-0.02528049,0.098976076,0.13453245,-4.98591e-06,-0.042898733,-0.09412425,-0.01629196,0.025377154,-0.12888223,-0.08459211,0.07660403,-0.0042088716,-0.1731025}');
INSERT INTO public.memori_embeddings VALUES (3, 3, 'default', 'e18898cfde3fa4b2a4e4a508d93e5b24', 'openai/scripted:96', '{0.051738687,-0.101916455,0.015889883,-0.06818103,0.3101622,0.10150316,-0.053634625,-0.13135432,-0.09179172,-0.1366012,-0.05355795,0.18546303,-0.040085673,0.038795557,0.012898773,0.09559767,-0.102820486,0.054044407,0.006010032,-0.1391832,-0.03239999,0.0031100423,0.06833057,-0.12998277,-0.2173907,0.09145487,-0.17221658,-0.024878373,0.106433995,0.029545179,-0.07291703,0.14556067,0.09387212,0.084234506,0.075492464,-0.03530654,0.04158661,0.00071956683,0.09613969,-0.08309787,0.08465868,0.2562705,-0.055095524,0.020118557,-0.34599942,-0.055468224,-0.0635959,0.12445764,0.08223267,-0.026199818,-0.078095116,-0.09327503,0.06992229,-0.13271889,-0.13257731,0.095812045,0.098957926,-0.057465926,-0.15441784,0.101302,-0.0300151,0.14797784,-0.19994476,0.05461552,-0.09231492,-0.029982928,0.05723307,0.11203785,0.024854783,0.10395501,-0.006910191,0.13199198,-0.06249439,-0.044085316,-0.038657837,-0.02769867,-0.08461309,0.057850435,0.015576911,0.14840125,-0.053434975,-0.005884871,0.022073232,-0.020976363,-0.059325222,0.020087287,0.105276205,-0.04336472,0.033444747,-0.012968868,-0.1339372,-0.039238803,-0.10418367,-0.08139501,0.002591257,0.026692584}');
INSERT INTO public.memori_embeddings VALUES (4, 4, 'other', '099ab1e87941a60cee8e191706a9b47a', 'openai/scripted:96', '{-0.11477009,0.027888743,-0.10494376,0.13625307,0.1816123,0.13896643,0.0902831,-0.1756289,0.053308647,-0.0052480786,0.004893329,-0.09823215,0.063521355,0.07729949,0.013319132,0.04989855,-0.115674704,-0.0068079205,0.1343533,-0.08857388,0.064373046,-0.03318825,0.06946262,-0.09798171,0.030222984,-0.16757831,-0.098689154,0.05486711,0.028621592,0.10522681,0.11964288,-0.1013653,-0.014495751,-0.13021438,-0.1617782,0.0846547,0.01811082,-0.020406134,0.13501915,0.08292769,0.011122727,-0.011739207,-0.14518918,0.051339988,-0.05968488,0.2344317,0.06601177,-0.04704254,-0.0254377,-0.12818171,-0.005868114,-0.07072822,-0.04622082,0.0018991765,-0.040463887,-0.06625715,0.19270894,0.36050278,-0.0509354,-0.06691044,0.035863556,-0.06725396,0.015806437,0.023838528,0.15357539,-0.04860035,0.13926865,0.048147913,0.07461116,-0.12802763,-0.07807156,0.070940994,0.12375071,0.19821209,-0.15322392,0.027023124,-0.024122728,-0.063249305,-0.010078396,-0.19442102,0.003405775,-0.14893498,0.039969046,-0.09738501,-0.04408935,0.07870072,-0.15661332,0.11296348,0.00759131,-0.1433031,-0.07219536,0.007869619,-0.086480066,0.037249677,-0.007772136,0.103439875}');
INSERT INTO public.memori_embeddings VALUES (6, 6, 'default', '9c4adaac864229f30c350d04ff46df41', 'openai/scripted:96', '{0.00023881083,-0.032337405,-0.050536472,-0.023540849,-0.10814441,0.069910124,0.19144057,0.11768333,0.096364684,0.009184414,-0.0976443,0.042133063,-0.07327908,0.0470706,-0.12019212,0.173256,0.15334642,-0.023386016,-0.061277483,0.15358756,0.07680857,0.1569448,0.03793221,-0.06798191,-0.031010242,-0.21019495,-0.042751253,0.10929391,-0.16260579,0.026718963,0.026661372,-0.026923828,0.09080149,-0.046755694,0.06073528,-0.0048324927,-0.14303136,0.060159802,0.002604441,-0.14482942,-0.3010898,-0.057531398,-0.14419161,0.011799905,0.046115972,0.13408032,0.075565934,-0.17125045,0.11284728,0.016612748,0.03761727,-0.04244482,-0.05019862,6.521171e-05,-0.09729335,-0.039552856,0.24031736,0.07523989,0.09094414,-0.19593363,-0.16810983,-0.0050589363,0.016208604,0.123819515,-0.08169477,-0.12142971,0.07025908,0.046720676,-0.0053839083,-0.17643858,0.021717822,0.018531729,0.01838815,0.12448958,-0.20572406,0.034289666,-0.17175074,-0.07687257,-0.08274131,-0.016443914,0.008533164,-0.14701936,0.01814834,0.10532072,-0.0066512935,-0.0042637237,-0.07850331,0.20957813,0.0049228496,0.05088307,0.027419902,-0.0344732,-0.04859863,0.052852612,0.08483657,-0.07088522}');
INSERT INTO public.memori_embeddings VALUES (7, 7, 'default', '9c4adaac864229f30c350d04ff46df41', 'openai/scripted:96', '{-0.06728247,0.094029985,-0.09658257,0.056037087,-0.044095296,0.006556647,0.17531289,0.117847465,-0.068146594,-0.14800186,0.081148155,0.06686389,-0.14718506,-0.0055121356,-0.06002888,0.072389014,0.0064170863,-0.21875668,-0.102185555,0.09343833,0.03699347,0.05835659,-0.04424473,-0.017291158,-0.0067736795,-0.009188226,-0.02066829,0.042431224,-0.13177772,-0.056131233,-0.01473544,-0.044683356,-0.16477065,-0.06544287,0.06497794,0.17420684,-0.14851968,0.10925796,-0.061964657,0.01682292,0.103751644,-0.014726391,-0.11852865,-0.08491903,0.05880693,0.020145556,0.08647305,-0.20931482,0.035217956,0.0035426337,-0.0077560525,-0.047212787,-0.21250054,0.12638782,-0.027085291,-0.02406128,0.04768061,0.14372315,-0.23935203,-0.04703649,-0.028031813,0.0684576,-0.018199956,-0.023248676,0.08103795,0.03610479,0.17794581,0.122877374,-0.09662014,-0.07372709,0.11333502,-0.016305583,-0.005787568,0.0240805,-0.11468853,-0.002975226,-0.14110975,0.08630313,0.2450308,-0.04535316,0.09519377,-0.15883538,0.17700852,0.05730307,-0.16781695,-0.25214148,-0.08014958,0.009043734,0.13817623,0.008764232,-0.045715548,-0.05360824,0.11897808,-0.04137645,-0.04416192,-0.1381951}');
INSERT INTO public.memori_embeddings VALUES (8, 8, 'default', '50079b547b40bf6c445587aa9d472fc2', 'openai/scripted:96', '{0.06367804,-0.016562564,-0.101921424,-0.029268792,-0.10221688,-0.2091499,0.08700429,-0.06729272,-0.023944752,-0.014863094,-0.07779772,-0.034994524,-0.15668707,-0.0044108117,-0.25292167,0.030526368,0.008465752,0.1350111,-0.15227191,-0.054342832,0.048405387,0.19927771,-0.01312777,0.100548476,-0.07336875,-0.08534203,-0.0074882586,0.169564,-0.010603127,0.012336206,-0.030070111,0.082968816,-0.09171705,0.1625755,0.0401412,-0.021160321,0.0851858,0.048518453,0.1075239,-0.061064016,-0.04237804,-0.025247727,-0.15060408,0.21408077,0.05271166,-0.229889,0.029713994,0.017739821,0.039939884,-0.024058413,0.011770554,0.049189493,0.013770442,0.028174404,-0.054642584,-0.17315012,0.16151698,-0.06091489,-0.2652614,-0.11008005,-0.17005688,0.013278841,-0.15670222,0.023496768,0.050042957,-0.07064497,0.06310132,0.09046527,-0.04105548,-0.038537286,0.17213261,0.027880017,-0.056987226,0.13498482,-0.03444636,-0.004269522,-0.008041594,-0.15244596,-0.008446625,-0.03771752,0.0011409725,0.0068540806,-0.03072087,0.08547979,0.034675714,-0.1319847,-0.15395759,0.15355888,0.05642318,0.19769664,0.15550321,0.07970084,-0.038345397,-0.0851076,0.11976168,-0.09369636}');
INSERT INTO public.memori_embeddings VALUES (9, 9, 'default', '2600e5483609090aebe3f4579a3b55ff', 'openai/scripted:96', '{-0.15597086,-0.068864025,-0.018735204,-0.11176897,0.054249283,0.042967178,0.039474618,0.08754425,-0.016645432,-0.07524602,-0.037802413,0.050260574,0.057645705,0.0380109,-0.0084033,0.15977398,0.063232616,-0.098983325,0.019401545,-0.014097926,-0.1613654,-0.04068285,-0.0072493353,-0.027075801,0.21461806,0.021439882,-0.22371106,-0.06298888,0.025685221,-0.079813175,0.015594636,-0.015863884,-0.08233232,-0.057853084,-0.06858532,0.070470124,-0.04991485,0.031658776,0.21867853,0.03233292,-0.073194146,0.08839266,-0.12385521,0.052512284,0.06886441,-0.08017571,0.021196669,0.108768694,0.059460334,0.23193075,-0.01532657,-0.13662913,0.12834021,0.20808724,-0.10104398,-0.008525675,0.1346543,0.04807107,0.14241575,0.048137017,0.020560918,0.19181523,0.08379202,0.089798525,-0.06474104,0.02898825,-0.009047521,-0.19670771,0.032328427,0.13594522,-0.045022175,-0.043171417,0.022414206,-0.1389027,0.10926811,-0.062465712,0.06536854,-0.052519646,-0.044770535,-0.014185339,-0.38969922,-0.07271976,0.09179961,0.019832192,-0.06285495,0.117713325,-0.1277814,-0.04839911,-0.08159563,-0.07083782,0.0048732087,-0.1437338,-0.09136824,-0.1567088,0.05441208,0.04035328}');
INSERT INTO public.memori_entities VALUES (2, 'acme', 'default', '9c4adaac864229f30c350d04ff46df41', 'Acme', 'thing');
INSERT INTO public.memori_entities VALUES (2, 'bolt', 'default', '9c4adaac864229f30c350d04ff46df41', 'Bolt', 'thing');
INSERT INTO public.memori_entities VALUES (4, 'elsewhere', 'other', '099ab1e87941a60cee8e191706a9b47a', 'Elsewhere', 'term');
INSERT INTO public.memori_entities VALUES (5, 'high risk', 'default', '9c4adaac864229f30c350d04ff46df41', 'High-risk', 'term');
INSERT INTO public.memori_entities VALUES (6, 'high risk', 'default', '9c4adaac864229f30c350d04ff46df41', 'High-risk', 'term');
INSERT INTO public.memori_long_term_memory VALUES (1, 'default', '', '', '', 'preference', NULL, 'Only approved loans', 'loans.status = ''approved''', 'high', true, 'active', 'api', 'default', NULL, NULL, 0, '2026-12-25 15:05:32.857111+00', '2026-12-25 15:05:32.857111+00', NULL, NULL, NULL, NULL, '797a9a81aa44d29208e794c44ba229a3', '#ea01e4d228e87206753a4e36', 'onli approv loan loan status approv', '', DEFAULT);
INSERT INTO public.memori_long_term_memory VALUES (2, 'default', 'ann', '', '', 'fact', NULL, 'Acme owns Bolt', NULL, 'high', false, 'active', 'api', 'ann', NULL, NULL, 0, '2026-12-25 15:05:32.891557+00', '2026-12-25 15:05:32.891557+00', NULL, NULL, NULL, NULL, '9c4adaac864229f30c350d04ff46df41', '#de6834f0d0255429360446da', 'acm own bolt', '', DEFAULT);
INSERT INTO public.memori_long_term_memory VALUES (3, 'default', 'bob', 'bot', '', 'fact', NULL, '<img src=x onerror="window.hacked=1"> [red][2J =cmd() 高风险', NULL, 'medium', false, 'active', 'api', 'bob', NULL, NULL, 0, '2026-12-25 15:05:32.929188+00', '2026-12-25 15:05:32.929188+00', NULL, NULL, '{"team": "risk"}', NULL, 'e18898cfde3fa4b2a4e4a508d93e5b24', '#29d58d2f180385139e1956cb', 'img src x onerror window hack 1 red 2 j cmd 高 风 险 高风 风险', '', DEFAULT);
INSERT INTO public.memori_long_term_memory VALUES (4, 'other', 'default', '', '', 'term', 'Elsewhere', 'Elsewhere means far', NULL, 'medium', false, 'active', 'api', 'default', NULL, NULL, 0, '2026-12-25 15:05:32.944147+00', '2026-12-25 15:05:32.944147+00', NULL, NULL, NULL, NULL, '099ab1e87941a60cee8e191706a9b47a', 'elsewhere', 'elsewher mean far', 'elsewher', DEFAULT);
INSERT INTO public.memori_long_term_memory VALUES (5, 'default', 'ann', '', '', 'term', 'High-risk', 'High-risk means a score below 650', NULL, 'medium', false, 'superseded', 'rules', 'ann', 1, NULL, 0, '2026-12-25 15:05:32.974006+00', '2026-12-25 15:05:32.974006+00', '2026-12-25 15:05:33.234337+00', NULL, NULL, NULL, '9c4adaac864229f30c350d04ff46df41', 'high risk', 'high risk mean score below 650', 'high risk', DEFAULT);
INSERT INTO public.memori_long_term_memory VALUES (6, 'default', 'ann', '', '', 'term', 'High-risk', 'High-risk means a score below 750', 'score < 750', 'medium', false, 'active', 'rules', 'ann', 2, 5, 2, '2026-12-25 15:05:33.487801+00', '2026-12-25 15:05:33.234337+00', NULL, NULL, NULL, NULL, '9c4adaac864229f30c350d04ff46df41', 'high risk', 'high risk mean score below 750 score 750', 'high risk', DEFAULT);
INSERT INTO public.memori_long_term_memory VALUES (8, 'default', 'ann', '', '', 'example', NULL, 'Total of high-risk loans?', 'SELECT sum(amount) FROM loans WHERE score < 750 AND status = ''approved''', 'low', false, 'active', 'experience', 'ann', 4, NULL, 0, '2026-12-25 15:05:33.48487+00', '2026-12-25 15:05:33.48487+00', NULL, NULL, NULL, NULL, '50079b547b40bf6c445587aa9d472fc2', '#example #cc9d7ca913729081faf39828', 'total high risk loan select sum amount from loan where score 750 and status approv', '', DEFAULT);
INSERT INTO public.memori_long_term_memory VALUES (9, 'default', 'ann', '', '', 'fix', NULL, 'no such column: amt', 'SELECT sum(amount) FROM loans WHERE score < 750 AND status = ''approved''', 'low', false, 'active', 'experience', 'ann', 4, NULL, 0, '2026-12-25 15:05:33.48487+00', '2026-12-25 15:05:33.48487+00', NULL, NULL, '{"failed_sql": "SELECT sum(amt) FROM loans WHERE score < 750 AND status = ''approved''"}', NULL, '2600e5483609090aebe3f4579a3b55ff', '#fix #0546f392ea3abaa1478ea5a1', 'no column amt select sum amount from loan where score 750 and status approv', '', DEFAULT);
INSERT INTO public.memori_long_term_memory VALUES (7, 'default', 'ann', '', '', 'entity', 'loans', 'Works with the table loans: score, status, amount', NULL, 'low', false, 'active', 'sql', 'ann', NULL, NULL, 2, '2026-12-25 15:05:33.700094+00', '2026-12-25 15:05:33.434054+00', NULL, NULL, '{"columns": ["score", "status", "amount"]}', NULL, '9c4adaac864229f30c350d04ff46df41', '#table loans', 'work tabl loan score status amount', 'loan', DEFAULT);
INSERT INTO public.memori_owners VALUES ('797a9a81aa44d29208e794c44ba229a3', 'default', 1);
INSERT INTO public.memori_owners VALUES ('e18898cfde3fa4b2a4e4a508d93e5b24', 'default', 1);
INSERT INTO public.memori_owners VALUES ('099ab1e87941a60cee8e191706a9b47a', 'other', 1);
INSERT INTO public.memori_owners VALUES ('9c4adaac864229f30c350d04ff46df41', 'default', 3);
INSERT INTO public.memori_owners VALUES ('50079b547b40bf6c445587aa9d472fc2', 'default', 1);
INSERT INTO public.memori_owners VALUES ('2600e5483609090aebe3f4579a3b55ff', 'default', 1);
INSERT INTO public.memori_policies VALUES (1, 'default', 'episode', '', 'trial', '{"same words": 0.5}', 40, 2, 0.1, -0.1, '2026-12-25 15:05:33.904305+00');
INSERT INTO public.memori_relationships VALUES (2, 'acme', 'owns', 'bolt', 'default', '9c4adaac864229f30c350d04ff46df41', 'Acme', 'Bolt');
INSERT INTO public.memori_short_term_memory VALUES (2, 'default', '9c4adaac864229f30c350d04ff46df41', 0.574999959126856, 0.75, 0, 0.9999997956342801, '2027-01-01 15:05:32.891557+00');
INSERT INTO public.memori_short_term_memory VALUES (6, 'default', '9c4adaac864229f30c350d04ff46df41', 0.5099999867307412, 0.5, 0.2, 0.9999999336537059, '2027-01-01 15:05:33.487801+00');
INSERT INTO public.memori_steps VALUES (1, 1, '928ff0e9460e4a5cad7d832c65661f5c', 'default', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false);
INSERT INTO public.memori_steps VALUES (2, 2, 'b4eb26bdcdb9412a84caf3e36b7460f2', 'default', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false);
INSERT INTO public.memori_steps VALUES (3, 3, '560ee294882c441d8f959f3172d41f10', 'default', '[[1, "locked", null], [6, "named", null]]', 61.22, 74, 'SELECT sum(amt) FROM loans WHERE score < 750 AND status = ''approved''', '[[1, "obeyed", "it has the filter", "WHERE"]]', 'failed', 'no such column: amt', NULL, NULL, '2026-12-25 15:05:33.440187+00', 'ecf84e0ccafc48b5228081f42bb7178c', NULL, false);
INSERT INTO public.memori_steps VALUES (4, 4, '835798b2ae4e4fa39a8ce3cd83b9fc46', 'default', '[[1, "locked", null], [6, "named", null]]', 20.59, 74, 'SELECT sum(amount) FROM loans WHERE score < 750 AND status = ''approved''', '[[1, "obeyed", "it has the filter", "WHERE"]]', 'ok', NULL, NULL, NULL, '2026-12-25 15:05:33.489655+00', '915ce36453da7f3359b2659aeb9787b1', NULL, false);
INSERT INTO public.memori_steps VALUES (5, 5, 'baf8ef26e6494ee2aa87332c9c426c88', 'default', '[[1, "locked", null], [8, "example", null]]', 42.43, 115, 'SELECT sum(amount) FROM loans', '[[1, "violated", "it lacks the filter", null]]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false);
INSERT INTO public.memori_steps VALUES (6, 6, '931f83c2d73642a286955d023b178518', 'default', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false);
INSERT INTO public.memori_upkeep_runs VALUES ('default', '2026-12-25 15:05:33.774417+00', NULL, '2026-12-25 15:05:33.866478+00');
INSERT INTO public.memori_upkeep_runs VALUES ('other', '2026-12-25 15:05:33.872449+00', NULL, '2026-12-25 15:05:33.90103+00');
INSERT INTO public.memori_users VALUES ('default', 'ann', NULL, NULL, NULL);
SELECT pg_catalog.setval('public.memori_audit_id_seq', 12, true);
SELECT pg_catalog.setval('public.memori_chat_history_id_seq', 6, true);
SELECT pg_catalog.setval('public.memori_choices_id_seq', 1, true);
SELECT pg_catalog.setval('public.memori_embeddings_id_seq', 9, true);
SELECT pg_catalog.setval('public.memori_long_term_memory_id_seq', 9, true);
SELECT pg_catalog.setval('public.memori_policies_id_seq', 1, true);
SELECT pg_catalog.setval('public.memori_steps_id_seq', 6, true);
ALTER TABLE ONLY public.memori_alembic_version
    ADD CONSTRAINT memori_alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.memori_audit
    ADD CONSTRAINT memori_audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.memori_catalogs
    ADD CONSTRAINT memori_catalogs_pkey PRIMARY KEY (namespace, user_id);
ALTER TABLE ONLY public.memori_chat_history
    ADD CONSTRAINT memori_chat_history_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.memori_choices
    ADD CONSTRAINT memori_choices_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.memori_embeddings
    ADD CONSTRAINT memori_embeddings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.memori_entities
    ADD CONSTRAINT memori_entities_pkey PRIMARY KEY (memory_id, slot);
ALTER TABLE ONLY public.memori_long_term_memory
    ADD CONSTRAINT memori_long_term_memory_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.memori_owners
    ADD CONSTRAINT memori_owners_pkey PRIMARY KEY (owner, namespace);
ALTER TABLE ONLY public.memori_policies
    ADD CONSTRAINT memori_policies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.memori_relationships
    ADD CONSTRAINT memori_relationships_pkey PRIMARY KEY (memory_id, source_slot, relation, target_slot);
ALTER TABLE ONLY public.memori_short_term_memory
    ADD CONSTRAINT memori_short_term_memory_pkey PRIMARY KEY (memory_id);
ALTER TABLE ONLY public.memori_steps
    ADD CONSTRAINT memori_steps_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.memori_upkeep_runs
    ADD CONSTRAINT memori_upkeep_runs_pkey PRIMARY KEY (namespace);
ALTER TABLE ONLY public.memori_users
    ADD CONSTRAINT memori_users_pkey PRIMARY KEY (namespace, user_id);
CREATE INDEX memori_audit_erasures ON public.memori_audit USING btree (namespace, user_id, at) WHERE ((action)::text = 'erased user'::text);
CREATE INDEX memori_chat_parked ON public.memori_chat_history USING btree (namespace) WHERE ((status)::text = 'parked'::text);
CREATE INDEX memori_chat_pending ON public.memori_chat_history USING btree (namespace, user_id, created_at) WHERE ((status)::text = 'pending'::text);
CREATE UNIQUE INDEX memori_chat_uid ON public.memori_chat_history USING btree (namespace, uid);
CREATE INDEX memori_chat_user ON public.memori_chat_history USING btree (namespace, user_id, created_at);
CREATE INDEX memori_choice_horizon ON public.memori_choices USING btree (namespace, horizon, id);
CREATE INDEX memori_choice_turn ON public.memori_choices USING btree (turn_id);
CREATE INDEX memori_edge_source ON public.memori_relationships USING btree (owner, source_slot);
CREATE INDEX memori_edge_target ON public.memori_relationships USING btree (owner, target_slot);
CREATE UNIQUE INDEX memori_embedding_memory ON public.memori_embeddings USING btree (memory_id, model);
CREATE INDEX memori_embedding_owner ON public.memori_embeddings USING btree (owner, model, id);
CREATE INDEX memori_entity_name ON public.memori_entities USING btree (owner, slot);
CREATE UNIQUE INDEX memori_memory_active ON public.memori_long_term_memory USING btree (owner, slot, namespace) WHERE ((status)::text = 'active'::text);
CREATE INDEX memori_memory_inactive ON public.memori_long_term_memory USING btree (owner, slot) WHERE ((status)::text <> 'active'::text);
CREATE INDEX memori_memory_standing ON public.memori_long_term_memory USING btree (owner) WHERE (((status)::text = 'active'::text) AND ((kind)::text = ANY ((ARRAY['preference'::character varying, 'rule'::character varying])::text[])));
CREATE INDEX memori_memory_user ON public.memori_long_term_memory USING btree (user_id, namespace);
CREATE INDEX memori_memory_versions ON public.memori_long_term_memory USING btree (first_id) WHERE (first_id IS NOT NULL);
CREATE INDEX memori_owner_namespace ON public.memori_owners USING btree (namespace, owner);
CREATE INDEX memori_policy_horizon ON public.memori_policies USING btree (namespace, horizon, id);
CREATE INDEX memori_search ON public.memori_long_term_memory USING gin (search) WITH (fastupdate=off);
CREATE INDEX memori_short_term_owner ON public.memori_short_term_memory USING btree (owner);
CREATE INDEX memori_step_due ON public.memori_steps USING btree (id) WHERE due;
CREATE INDEX memori_step_fate ON public.memori_steps USING btree (fingerprint, reported_at) WHERE (fingerprint IS NOT NULL);
CREATE UNIQUE INDEX memori_step_turn ON public.memori_steps USING btree (turn_id, uid, namespace);
CREATE INDEX memori_step_unchecked ON public.memori_steps USING btree (id) WHERE ((sql IS NOT NULL) AND (verdicts IS NULL));
CREATE TRIGGER memori_count_delete AFTER DELETE ON public.memori_long_term_memory FOR EACH ROW EXECUTE FUNCTION public.memori_count_delete();
CREATE TRIGGER memori_count_insert AFTER INSERT ON public.memori_long_term_memory FOR EACH ROW EXECUTE FUNCTION public.memori_count_insert();
CREATE TRIGGER memori_count_update AFTER UPDATE OF status, owner ON public.memori_long_term_memory FOR EACH ROW EXECUTE FUNCTION public.memori_count_update();
ALTER TABLE ONLY public.memori_choices
    ADD CONSTRAINT memori_choices_turn_id_fkey FOREIGN KEY (turn_id) REFERENCES public.memori_chat_history(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.memori_embeddings
    ADD CONSTRAINT memori_embeddings_memory_id_fkey FOREIGN KEY (memory_id) REFERENCES public.memori_long_term_memory(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.memori_entities
    ADD CONSTRAINT memori_entities_memory_id_fkey FOREIGN KEY (memory_id) REFERENCES public.memori_long_term_memory(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.memori_relationships
    ADD CONSTRAINT memori_relationships_memory_id_fkey FOREIGN KEY (memory_id) REFERENCES public.memori_long_term_memory(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.memori_short_term_memory
    ADD CONSTRAINT memori_short_term_memory_memory_id_fkey FOREIGN KEY (memory_id) REFERENCES public.memori_long_term_memory(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.memori_steps
    ADD CONSTRAINT memori_steps_turn_id_fkey FOREIGN KEY (turn_id) REFERENCES public.memori_chat_history(id) ON DELETE CASCADE;
