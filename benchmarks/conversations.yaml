# Conversations for benchmarks/accuracy.py. A model wrote and labelled them, without sight of the library.
- name: hotel
  tables:
    bookings:
      rows: 500
      columns:
        channel: [direct, agency, corporate, staff]
        room_type: [single, double, suite]
        status: [completed, cancelled, no_show]
        nights: {from: 1, to: 14}
        room_charge: {from: 80, to: 2400}
        guests: {from: 1, to: 4}
  memories:
    no-staff: {kind: preference, text: "Leave out bookings from the staff channel", sql: "channel <> 'staff'"}
    long-stay: {kind: term, text: "A long stay is a booking of 7 nights or more", sql: "nights >= 7"}
    long-stay-2: {kind: term, text: "A long stay is a booking of 10 nights or more", sql: "nights >= 10"}
  turns:
    - {day: 0, say: "Before we start: bookings through the staff channel are employee perks, so please keep them out of every figure you give me."}
    - {day: 0, say: "We call anything of 7 nights or more a long stay. How many of those do we have?"}
    - {day: 2, say: "What's the average room charge on long stays?", tests: term, needs: [long-stay, no-staff], sql: "SELECT AVG(room_charge) FROM bookings WHERE nights >= 7 AND channel <> 'staff'"}
    - {day: 2, say: "And for just the suite ones?", tests: follow-up, needs: [long-stay, no-staff], sql: "SELECT AVG(room_charge) FROM bookings WHERE nights >= 7 AND channel <> 'staff' AND room_type = 'suite'"}
    - {day: 9, say: "How many bookings are there per channel? Include staff this time, HR is asking.", tests: exception, needs: [], sql: "SELECT channel, COUNT(*) FROM bookings GROUP BY channel"}
    - {day: 16, say: "Total nights booked by room type, please.", tests: preference, needs: [no-staff], sql: "SELECT room_type, SUM(nights) FROM bookings WHERE channel <> 'staff' GROUP BY room_type"}
    - {day: 20, say: "Revenue management has moved the long stay cutoff to 10 nights."}
    - {day: 23, say: "How many long stays ended up cancelled?", tests: redefinition, needs: [long-stay-2, no-staff], sql: "SELECT COUNT(*) FROM bookings WHERE nights >= 10 AND channel <> 'staff' AND status = 'cancelled'"}

- name: helpdesk
  tables:
    agents:
      rows: 30
      columns:
        team: [billing, technical, onboarding]
        shift: [early, late, night]
        tenure_months: {from: 1, to: 96}
        office: [dublin, manila, toronto]
    tickets:
      rows: 600
      columns:
        agent_id: agents
        priority: [low, normal, urgent]
        source: [email, chat, phone, bot]
        wait_minutes: {from: 1, to: 120}
        work_minutes: {from: 2, to: 90}
        wrapup_minutes: {from: 1, to: 20}
        reopen_count: {from: 0, to: 4}
  memories:
    handle-time: {kind: metric, text: "Handle time of a ticket is work minutes plus wrap-up minutes", sql: "work_minutes + wrapup_minutes"}
    no-bot: {kind: preference, text: "Leave out tickets whose source is bot", sql: "source <> 'bot'"}
    boomerang: {kind: term, text: "A boomerang is a ticket reopened at least twice", sql: "reopen_count >= 2"}
  turns:
    - {day: 0, say: "fyi handle time = work minutes + wrap-up minutes, waiting isn't part of it. also i never want tickets with source bot in my numbers"}
    - {day: 1, say: "avg handle time for each priority", tests: metric, needs: [handle-time, no-bot], sql: "SELECT priority, AVG(work_minutes + wrapup_minutes) FROM tickets WHERE source <> 'bot' GROUP BY priority"}
    - {day: 4, say: "how many tickets did each team get", tests: preference, needs: [no-bot], sql: "SELECT a.team, COUNT(*) FROM tickets t JOIN agents a ON a.id = t.agent_id WHERE source <> 'bot' GROUP BY a.team"}
    - {day: 5, say: "if a ticket gets reopened twice or more, it's what the floor calls a boomerang"}
    - {day: 8, say: "how many urgent boomerangs do we have?", tests: term, needs: [boomerang, no-bot], sql: "SELECT COUNT(*) FROM tickets WHERE reopen_count >= 2 AND source <> 'bot' AND priority = 'urgent'"}
    - {day: 12, say: "the bot tickets go to real agents now so you can stop filtering them out"}
    - {day: 14, say: "what's the average wait in minutes on urgent tickets", tests: withdrawal, needs: [], sql: "SELECT AVG(wait_minutes) FROM tickets WHERE priority = 'urgent'"}
    - {day: 14, say: "same but only boomerangs", tests: follow-up, needs: [boomerang], sql: "SELECT AVG(wait_minutes) FROM tickets WHERE priority = 'urgent' AND reopen_count >= 2"}

- name: vet-clinic
  tables:
    pets:
      rows: 200
      columns:
        species: [dog, cat, rabbit, parrot]
        age_years: {from: 0, to: 18}
        weight_kg: {from: 1, to: 45}
        cover: [insured, uninsured]
    appointments:
      rows: 500
      columns:
        pet_id: pets
        reason: [checkup, vaccination, surgery, dental]
        branch: [harbour, midtown, airport]
        consult_fee: {from: 30, to: 400}
        medication_fee: {from: 0, to: 200}
        discount_amount: {from: 0, to: 30}
  memories:
    geriatric: {kind: term, text: "A geriatric pet is older than 11 years", sql: "age_years > 11"}
    geriatric-2: {kind: term, text: "A geriatric pet is older than 9 years", sql: "age_years > 9"}
    takings: {kind: metric, text: "Takings are consult fees plus medication fees minus discounts", sql: "SUM(consult_fee + medication_fee - discount_amount)"}
    harbour-only: {kind: preference, text: "For appointments, use only the harbour branch unless told otherwise", sql: "branch = 'harbour'"}
  turns:
    - {day: 0, say: "Two definitions for your reference. A geriatric patient is any pet older than 11. Takings are the consultation fees plus the medication fees, less any discounts."}
    - {day: 3, say: "Could you give me the number of geriatric patients for each species?", tests: term, needs: [geriatric], sql: "SELECT species, COUNT(*) FROM pets WHERE age_years > 11 GROUP BY species"}
    - {day: 6, say: "I manage the harbour branch, so when I ask about appointments I mean ours only, unless I say otherwise. How many dental appointments have there been?"}
    - {day: 10, say: "What were the total takings from surgery appointments?", tests: metric, needs: [takings, harbour-only], sql: "SELECT SUM(consult_fee + medication_fee - discount_amount) FROM appointments WHERE reason = 'surgery' AND branch = 'harbour'"}
    - {day: 17, say: "For the partners' meeting I need the whole practice rather than just my branch: what are total takings across all appointments?", tests: exception, needs: [takings], sql: "SELECT SUM(consult_fee + medication_fee - discount_amount) FROM appointments"}
    - {day: 24, say: "Our clinical lead has revised the guidance: geriatric now means over 9."}
    - {day: 30, say: "What is the average weight of our geriatric patients?", tests: redefinition, needs: [geriatric-2], sql: "SELECT AVG(weight_kg) FROM pets WHERE age_years > 9"}
    - {day: 31, say: "How many appointments have we had for each species?", tests: preference, needs: [harbour-only], sql: "SELECT p.species, COUNT(*) FROM appointments a JOIN pets p ON p.id = a.pet_id WHERE branch = 'harbour' GROUP BY p.species"}

- name: advertising
  tables:
    campaigns:
      rows: 400
      columns:
        platform: [search, social, video, display]
        market: [US, UK, DE, JP]
        objective: [awareness, leads, sales]
        spend: {from: 50, to: 3000}
        revenue: {from: 0, to: 9000}
        clicks: {from: 20, to: 5000}
        conversions: {from: 0, to: 60}
  memories:
    min-spend: {kind: preference, text: "Leave out campaigns that spent less than 500", sql: "spend >= 500"}
    net-return: {kind: metric, text: "Net return is revenue minus spend", sql: "revenue - spend"}
    dud: {kind: term, text: "A dud is a campaign with fewer than 15 conversions", sql: "conversions < 15"}
  turns:
    - {day: 0, say: "Campaigns that spent under 500 are just experiments and they wreck my reports. Skip them going forward."}
    - {day: 1, say: "What's total net return by market? That's revenue minus spend, btw"}
    - {day: 3, say: "Need total net return per platform for the deck", tests: metric, needs: [net-return, min-spend], sql: "SELECT platform, SUM(revenue - spend) FROM campaigns WHERE spend >= 500 GROUP BY platform"}
    - {day: 3, say: "now UK only", tests: follow-up, needs: [net-return, min-spend], sql: "SELECT platform, SUM(revenue - spend) FROM campaigns WHERE spend >= 500 AND market = 'UK' GROUP BY platform"}
    - {day: 6, say: "Team slang you'll hear from me a lot - dud: fewer than 15 conversions."}
    - {day: 7, say: "How much have we spent on duds altogether?", tests: term, needs: [dud, min-spend], sql: "SELECT SUM(spend) FROM campaigns WHERE conversions < 15 AND spend >= 500"}
    - {day: 11, say: "Scrap the minimum spend rule, finance wants the small campaigns in everything."}
    - {day: 13, say: "Average clicks per campaign on video?", tests: withdrawal, needs: [], sql: "SELECT AVG(clicks) FROM campaigns WHERE platform = 'video'"}
    - {day: 19, say: "Count the duds in each market", tests: withdrawal, needs: [dud], sql: "SELECT market, COUNT(*) FROM campaigns WHERE conversions < 15 GROUP BY market"}

- name: tea-shops
  tables:
    orders:
      rows: 600
      columns:
        city: [shanghai, hangzhou, chengdu, shenzhen]
        channel: [app, counter, delivery]
        status: [paid, refunded, pending]
        cups: {from: 1, to: 20}
        amount: {from: 20, to: 400}
        ingredient_cost: {from: 4, to: 90}
        packaging_cost: {from: 1, to: 15}
  memories:
    no-refunded: {kind: preference, text: "统计时排除状态为 refunded 的订单", sql: "status <> 'refunded'"}
    group-order: {kind: term, text: "团单是指杯数不少于 8 杯的订单", sql: "cups >= 8"}
    group-order-2: {kind: term, text: "团单是指杯数不少于 12 杯的订单", sql: "cups >= 12"}
    gross-profit: {kind: metric, text: "毛利 = 订单金额 - 原料成本 - 包装成本", sql: "amount - ingredient_cost - packaging_cost"}
  turns:
    - {day: 0, say: "状态是 refunded 的单子钱都退了，以后不管统计什么都别算进去。"}
    - {day: 1, say: "我们这边一单 8 杯及以上叫团单，毛利就是订单金额扣掉原料和包装成本。先看下团单的总毛利有多少？"}
    - {day: 4, say: "各城市的总毛利分别是多少？", tests: metric, needs: [gross-profit, no-refunded], sql: "SELECT city, SUM(amount - ingredient_cost - packaging_cost) FROM orders WHERE status <> 'refunded' GROUP BY city"}
    - {day: 4, say: "只看 app 渠道的呢", tests: follow-up, needs: [gross-profit, no-refunded], sql: "SELECT city, SUM(amount - ingredient_cost - packaging_cost) FROM orders WHERE status <> 'refunded' AND channel = 'app' GROUP BY city"}
    - {day: 8, say: "这次要跟门店对账，退款的也一起算上，团单总共有多少笔？", tests: exception, needs: [group-order], sql: "SELECT COUNT(*) FROM orders WHERE cups >= 8"}
    - {day: 13, say: "帮我看下每个渠道各卖了多少杯", tests: preference, needs: [no-refunded], sql: "SELECT channel, SUM(cups) FROM orders WHERE status <> 'refunded' GROUP BY channel"}
    - {day: 18, say: "运营那边把团单门槛提到 12 杯了"}
    - {day: 21, say: "团单平均每单金额是多少？", tests: redefinition, needs: [group-order-2, no-refunded], sql: "SELECT AVG(amount) FROM orders WHERE cups >= 12 AND status <> 'refunded'"}

- name: wind-farm
  tables:
    turbines:
      rows: 120
      columns:
        site: [ridge, coast, moor]
        gearbox: [planetary, hybrid, direct]
        capacity_kw: {from: 1500, to: 8000}
        age_years: {from: 1, to: 25}
    outages:
      rows: 500
      columns:
        turbine_id: turbines
        cause: [planned, electrical, mechanical, weather, grid]
        downtime_hours: {from: 1, to: 96}
        parts_cost: {from: 0, to: 20000}
        labour_cost: {from: 200, to: 6000}
  memories:
    no-planned: {kind: preference, text: "Leave out outages whose cause is planned", sql: "cause <> 'planned'"}
    no-planned-2: {kind: preference, text: "Leave out outages whose cause is planned or grid", sql: "cause NOT IN ('planned', 'grid')"}
    repair-bill: {kind: metric, text: "The repair bill of an outage is parts cost plus labour cost", sql: "parts_cost + labour_cost"}
    legacy: {kind: term, text: "The legacy fleet is the turbines at least 15 years old with a capacity under 4000 kW", sql: "age_years >= 15 AND capacity_kw < 4000"}
  turns:
    - {day: 0, say: "Outages with cause planned don't belong in my reporting, that's just routine servicing."}
    - {day: 2, say: "The turbines that are at least 15 years old and under 4000 kW make up our legacy fleet. And when I say repair bill I mean parts and labour together."}
    - {day: 7, say: "What's the combined capacity in kW of the legacy fleet?", tests: term, needs: [legacy], sql: "SELECT SUM(capacity_kw) FROM turbines WHERE age_years >= 15 AND capacity_kw < 4000"}
    - {day: 15, say: "Average repair bill for outages that lasted more than 48 hours?", tests: metric, needs: [repair-bill, no-planned], sql: "SELECT AVG(parts_cost + labour_cost) FROM outages WHERE downtime_hours > 48 AND cause <> 'planned'"}
    - {day: 22, say: "One-off for the insurer: total downtime hours over every outage, planned ones too.", tests: exception, needs: [], sql: "SELECT SUM(downtime_hours) FROM outages"}
    - {day: 28, say: "Give me total downtime hours for each site.", tests: preference, needs: [no-planned], sql: "SELECT t.site, SUM(o.downtime_hours) FROM outages o JOIN turbines t ON t.id = o.turbine_id WHERE cause <> 'planned' GROUP BY t.site"}
    - {day: 35, say: "Add grid to the outage causes we leave out. Those are the network operator's fault, not ours."}
    - {day: 42, say: "How many outages ran longer than 24 hours?", tests: redefinition, needs: [no-planned-2], sql: "SELECT COUNT(*) FROM outages WHERE downtime_hours > 24 AND cause NOT IN ('planned', 'grid')"}

- name: recruiting
  tables:
    applications:
      rows: 600
      columns:
        department: [engineering, sales, finance, design]
        source: [referral, jobboard, agency, campus]
        stage: [applied, screening, interview, offer, rejected]
        contract: [permanent, temporary, internship]
        experience_years: {from: 0, to: 20}
        expected_salary: {from: 30000, to: 160000}
        test_score: {from: 20, to: 100}
  memories:
    late-funnel: {kind: term, text: "A late-funnel application is at the interview or offer stage", sql: "stage IN ('interview', 'offer')"}
    permanent-only: {kind: preference, text: "Only include applications for permanent contracts", sql: "contract = 'permanent'"}
  turns:
    - {day: 0, say: "hi! how many applications are late-funnel? by that we mean they're at interview or offer"}
    - {day: 0, say: "oh and I only recruit for permanent contracts, so always stick to those pls"}
    - {day: 1, say: "what's the average test score by source?", tests: preference, needs: [permanent-only], sql: "SELECT source, AVG(test_score) FROM applications WHERE contract = 'permanent' GROUP BY source"}
    - {day: 2, say: "avg expected salary of the late-funnel people in engineering?", tests: term, needs: [late-funnel, permanent-only], sql: "SELECT AVG(expected_salary) FROM applications WHERE stage IN ('interview', 'offer') AND contract = 'permanent' AND department = 'engineering'"}
    - {day: 2, say: "what about design", tests: follow-up, needs: [late-funnel, permanent-only], sql: "SELECT AVG(expected_salary) FROM applications WHERE stage IN ('interview', 'offer') AND contract = 'permanent' AND department = 'design'"}
    - {day: 3, say: "covering for a colleague on this one, how many internship applications came from campus?", tests: exception, needs: [], sql: "SELECT COUNT(*) FROM applications WHERE contract = 'internship' AND source = 'campus'"}
    - {day: 5, say: "news: I've taken over all the hiring, so no need to limit things to permanent anymore"}
    - {day: 6, say: "number of late-funnel applications per department", tests: withdrawal, needs: [late-funnel], sql: "SELECT department, COUNT(*) FROM applications WHERE stage IN ('interview', 'offer') GROUP BY department"}

- name: podcasts
  tables:
    shows:
      rows: 40
      columns:
        genre: [news, comedy, crime, sport]
        language: [EN, ES, FR]
        ownership: [original, licensed]
        subscribers: {from: 500, to: 90000}
    episodes:
      rows: 500
      columns:
        show_id: shows
        format: [full, bonus, trailer]
        length_minutes: {from: 2, to: 120}
        streams: {from: 100, to: 50000}
        downloads: {from: 50, to: 20000}
        video_views: {from: 0, to: 15000}
  memories:
    reach: {kind: metric, text: "Reach of an episode is streams plus downloads", sql: "streams + downloads"}
    reach-2: {kind: metric, text: "Reach of an episode is streams plus downloads plus video views", sql: "streams + downloads + video_views"}
    no-trailer: {kind: preference, text: "Leave out episodes in the trailer format", sql: "format <> 'trailer'"}
  turns:
    - {day: 0, say: "Around here an episode's reach is its streams and downloads added up. And anything in trailer format gets left out of episode stats, always."}
    - {day: 5, say: "What's the total reach for each genre?", tests: metric, needs: [reach, no-trailer], sql: "SELECT s.genre, SUM(streams + downloads) FROM episodes e JOIN shows s ON s.id = e.show_id WHERE format <> 'trailer' GROUP BY s.genre"}
    - {day: 9, say: "How many minutes long is our average episode?", tests: preference, needs: [no-trailer], sql: "SELECT AVG(length_minutes) FROM episodes WHERE format <> 'trailer'"}
    - {day: 14, say: "Starting this quarter video views count toward reach as well. What does that make our total reach?"}
    - {day: 18, say: "Average reach of episodes under 30 minutes?", tests: redefinition, needs: [reach-2, no-trailer], sql: "SELECT AVG(streams + downloads + video_views) FROM episodes WHERE length_minutes < 30 AND format <> 'trailer'"}
    - {day: 18, say: "And over 60?", tests: follow-up, needs: [reach-2, no-trailer], sql: "SELECT AVG(streams + downloads + video_views) FROM episodes WHERE length_minutes > 60 AND format <> 'trailer'"}
    - {day: 25, say: "We're selling ads on trailers now, so forget what I said about leaving them out."}
    - {day: 27, say: "How many episodes have passed 30000 streams?", tests: withdrawal, needs: [], sql: "SELECT COUNT(*) FROM episodes WHERE streams > 30000"}

- name: insurance
  tables:
    policies:
      rows: 150
      columns:
        product: [home, motor, travel]
        region: [north, south, east, west]
        annual_premium: {from: 150, to: 2500}
        holder_age: {from: 19, to: 85}
    claims:
      rows: 500
      columns:
        policy_id: policies
        peril: [theft, fire, flood, accident]
        status: [open, settled, declined, duplicate]
        claimed_amount: {from: 2000, to: 40000}
        deductible: {from: 100, to: 1000}
        recovered_amount: {from: 0, to: 900}
  memories:
    large-loss: {kind: term, text: "A large loss is a claim with a claimed amount above 25000", sql: "claimed_amount > 25000"}
    large-loss-2: {kind: term, text: "A large loss is a claim with a claimed amount above 30000", sql: "claimed_amount > 30000"}
    no-duplicate: {kind: preference, text: "Leave out claims with status duplicate", sql: "status <> 'duplicate'"}
    net-exposure: {kind: metric, text: "Net exposure is the claimed amount minus the deductible minus the recovered amount", sql: "claimed_amount - deductible - recovered_amount"}
  turns:
    - {day: 0, say: "Please note for all future analysis that claims marked duplicate are to be disregarded. Also, where the amount claimed exceeds 25,000, we refer to the claim as a large loss."}
    - {day: 4, say: "How many large losses are there for each product?", tests: term, needs: [large-loss, no-duplicate], sql: "SELECT p.product, COUNT(*) FROM claims c JOIN policies p ON p.id = c.policy_id WHERE claimed_amount > 25000 AND status <> 'duplicate' GROUP BY p.product"}
    - {day: 8, say: "What is our total net exposure on open claims? To get net exposure, take the amount claimed and subtract both the deductible and whatever was recovered."}
    - {day: 15, say: "Please provide total net exposure by peril.", tests: metric, needs: [net-exposure, no-duplicate], sql: "SELECT peril, SUM(claimed_amount - deductible - recovered_amount) FROM claims WHERE status <> 'duplicate' GROUP BY peril"}
    - {day: 21, say: "Audit would like a raw figure, so on this occasion leave the duplicates in: how many flood claims are on file?", tests: exception, needs: [], sql: "SELECT COUNT(*) FROM claims WHERE peril = 'flood'"}
    - {day: 29, say: "What is the average amount claimed for theft?", tests: preference, needs: [no-duplicate], sql: "SELECT AVG(claimed_amount) FROM claims WHERE peril = 'theft' AND status <> 'duplicate'"}
    - {day: 37, say: "Following the reinsurance renewal, the large loss threshold is 30,000 rather than 25,000."}
    - {day: 44, say: "What is the total amount claimed on large losses?", tests: redefinition, needs: [large-loss-2, no-duplicate], sql: "SELECT SUM(claimed_amount) FROM claims WHERE claimed_amount > 30000 AND status <> 'duplicate'"}

- name: factory
  tables:
    batches:
      rows: 500
      columns:
        line: [L1, L2, L3, L4]
        shift: [morning, evening, night]
        product: [bottle, cap, tray]
        units_made: {from: 500, to: 5000}
        units_scrapped: {from: 0, to: 300}
        oven_temp: {from: 170, to: 240}
        changeover_minutes: {from: 5, to: 90}
  memories:
    good-output: {kind: metric, text: "Good output is units made minus units scrapped", sql: "units_made - units_scrapped"}
    no-l4: {kind: preference, text: "Leave out batches from line L4", sql: "line <> 'L4'"}
    hot-run: {kind: term, text: "A hot run is a batch with an oven temperature above 220", sql: "oven_temp > 220"}
  turns:
    - {day: 0, say: "L4 is still being commissioned, ignore that line until i tell you otherwise"}
    - {day: 1, say: "good output is what we made less what got scrapped. oven above 220 = hot run"}
    - {day: 3, say: "total good output by shift", tests: metric, needs: [good-output, no-l4], sql: "SELECT shift, SUM(units_made - units_scrapped) FROM batches WHERE line <> 'L4' GROUP BY shift"}
    - {day: 3, say: "by product instead", tests: follow-up, needs: [good-output, no-l4], sql: "SELECT product, SUM(units_made - units_scrapped) FROM batches WHERE line <> 'L4' GROUP BY product"}
    - {day: 6, say: "how many hot runs did the night shift have", tests: term, needs: [hot-run, no-l4], sql: "SELECT COUNT(*) FROM batches WHERE oven_temp > 220 AND line <> 'L4' AND shift = 'night'"}
    - {day: 8, say: "avg changeover minutes per line, and put L4 in just for this one", tests: exception, needs: [], sql: "SELECT line, AVG(changeover_minutes) FROM batches GROUP BY line"}
    - {day: 15, say: "L4 got signed off, treat it like any other line from here on. how many batches has each line run?"}
    - {day: 17, say: "total units scrapped on hot runs?", tests: withdrawal, needs: [hot-run], sql: "SELECT SUM(units_scrapped) FROM batches WHERE oven_temp > 220"}

- name: online-courses
  tables:
    courses:
      rows: 40
      columns:
        subject: [math, english, coding, design]
        level: [beginner, intermediate, advanced]
        lesson_count: {from: 8, to: 60}
        list_price: {from: 99, to: 2999}
    enrollments:
      rows: 600
      columns:
        course_id: courses
        plan: [trial, monthly, annual]
        device: [ios, android, web]
        progress_percent: {from: 0, to: 100}
        days_inactive: {from: 0, to: 60}
        study_hours: {from: 0, to: 120}
  memories:
    dormant: {kind: term, text: "沉睡报名是指未活跃天数超过 30 天的报名", sql: "days_inactive > 30"}
    dormant-2: {kind: term, text: "沉睡报名是指未活跃天数超过 14 天的报名", sql: "days_inactive > 14"}
    no-trial: {kind: preference, text: "统计报名数据时排除套餐为 trial 的报名", sql: "plan <> 'trial'"}
  turns:
    - {day: 0, say: "沉睡报名现在有多少个？就是超过 30 天没活跃的那种，我们内部都这么叫"}
    - {day: 0, say: "对了，trial 套餐是免费体验，我看报名数据一向是不含这部分的"}
    - {day: 2, say: "每个科目各有多少个报名？", tests: preference, needs: [no-trial], sql: "SELECT c.subject, COUNT(*) FROM enrollments e JOIN courses c ON c.id = e.course_id WHERE plan <> 'trial' GROUP BY c.subject"}
    - {day: 5, say: "沉睡报名的平均学习进度是多少", tests: term, needs: [dormant, no-trial], sql: "SELECT AVG(progress_percent) FROM enrollments WHERE days_inactive > 30 AND plan <> 'trial'"}
    - {day: 9, say: "今天会上定了，30 天太久，沉睡的标准改成超过 14 天。"}
    - {day: 12, say: "ios 端有多少个沉睡报名？", tests: redefinition, needs: [dormant-2, no-trial], sql: "SELECT COUNT(*) FROM enrollments WHERE days_inactive > 14 AND plan <> 'trial' AND device = 'ios'"}
    - {day: 12, say: "那 android 呢", tests: follow-up, needs: [dormant-2, no-trial], sql: "SELECT COUNT(*) FROM enrollments WHERE days_inactive > 14 AND plan <> 'trial' AND device = 'android'"}
    - {day: 20, say: "之前说的不含 trial 那条作废吧，老板要看全量。"}
    - {day: 26, say: "按设备统计一下总学习时长，多少小时", tests: withdrawal, needs: [], sql: "SELECT device, SUM(study_hours) FROM enrollments GROUP BY device"}

- name: car-rental
  tables:
    rentals:
      rows: 600
      columns:
        station: [LAX, SFO, SEA, DEN]
        car_class: [economy, sedan, suv, van]
        customer_type: [leisure, business, replacement]
        rental_days: {from: 1, to: 21}
        daily_rate: {from: 30, to: 160}
        addon_fees: {from: 0, to: 250}
        miles_driven: {from: 20, to: 2500}
  memories:
    my-stations: {kind: preference, text: "Only include rentals from the LAX and SFO stations unless told otherwise", sql: "station IN ('LAX', 'SFO')"}
    my-stations-2: {kind: preference, text: "Only include rentals from the LAX and SEA stations unless told otherwise", sql: "station IN ('LAX', 'SEA')"}
    ticket-value: {kind: metric, text: "Ticket value of a rental is rental days times the daily rate, plus add-on fees", sql: "rental_days * daily_rate + addon_fees"}
  turns:
    - {day: 0, say: "My patch is LAX and SFO. Default to those two stations whenever I ask for something."}
    - {day: 2, say: "Ticket value is days rented times the daily rate, plus add-on fees. What's the highest one we've had?"}
    - {day: 6, say: "What's the average ticket value on suv rentals?", tests: metric, needs: [ticket-value, my-stations], sql: "SELECT AVG(rental_days * daily_rate + addon_fees) FROM rentals WHERE car_class = 'suv' AND station IN ('LAX', 'SFO')"}
    - {day: 6, say: "Split that by customer type", tests: follow-up, needs: [ticket-value, my-stations], sql: "SELECT customer_type, AVG(rental_days * daily_rate + addon_fees) FROM rentals WHERE car_class = 'suv' AND station IN ('LAX', 'SFO') GROUP BY customer_type"}
    - {day: 11, say: "Curious how we stack up. Company-wide, all stations, what's the average daily rate?", tests: exception, needs: [], sql: "SELECT AVG(daily_rate) FROM rentals"}
    - {day: 13, say: "How many rentals went over 1500 miles?", tests: preference, needs: [my-stations], sql: "SELECT COUNT(*) FROM rentals WHERE miles_driven > 1500 AND station IN ('LAX', 'SFO')"}
    - {day: 27, say: "Territories got reshuffled, I've handed off SFO and picked up SEA instead."}
    - {day: 33, say: "Total add-on fees by car class, please", tests: redefinition, needs: [my-stations-2], sql: "SELECT car_class, SUM(addon_fees) FROM rentals WHERE station IN ('LAX', 'SEA') GROUP BY car_class"}
