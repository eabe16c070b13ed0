# Written and labelled by a model, without sight of the library. Every person and business here is invented.
# The memories given to a step must hold each text in `has`, and none in `lacks`.
- name: "ferry-filter"
  type: "filter"
  steps:
    - say: "leave the repositioning sailings out of anything i ask, nobody's on board for those"
    - say: "avg passengers per sailing by route, july"
      has: ["repositioning"]
- name: "blood-bank-filter"
  type: "filter"
  steps:
    - say: "You will notice some donations carry the type AUTOLOGOUS. Those should never be counted in our figures."
    - say: "How many donations did each centre collect in the second quarter?"
      has: ["autologous"]
- name: "vineyard-filter"
  type: "filter"
  steps:
    - say: "Morning! Can I get tonnes picked by variety? Oh and I only ever look at the Kestrel Ridge estate btw, the rest is my cousin's headache"
    - say: "Lovely. What was the average Brix at harvest last year?"
      has: ["Kestrel Ridge"]
- name: "seismology-filter"
  type: "filter"
  steps:
    - say: "In catalogue there are many events with label quarry_blast. They are not real earthquake, please remove them always when you calculate for me."
    - say: "Which was the deepest event in 2023?"
    - say: "Please give number of events for each month."
      has: ["quarry_blast"]
- name: "podcast-filter"
  type: "filter"
  steps:
    - say: "House rule around here: trailers don't go in the download numbers. Ever."
    - say: "Top ten shows by downloads last week?"
      has: ["trailers"]
- name: "county-court-filter"
  type: "filter"
  steps:
    - say: "As my remit is confined to the Probate division, kindly restrict all of my reports accordingly."
    - say: "What is the median time from filing to disposition?"
      has: ["Probate"]
    - say: "How many cases were pending at year end?"
      has: ["Probate"]
- name: "swim-club-filter"
  type: "filter"
  steps:
    - say: "fastest 100 free this season pls. hand-timed swims are junk so skip those whenever you pull times"
    - say: "best 200 back per age group"
      has: ["hand-timed"]
- name: "zh-grain-depot-filter"
  type: "filter"
  steps:
    - say: "库里有一部分粮食是代储的，不归我们所有。这部分不管查什么都别算进来。"
    - say: "各库点小麦现在还有多少吨？"
      has: ["代储"]
- name: "zh-metro-filter"
  type: "filter"
  steps:
    - say: "看下昨天各站进站量，对了，员工卡刷的我们向来不算客流哈"
    - say: "上个月哪条线早高峰客流最大"
      has: ["员工卡"]
- name: "zh-vocational-school-filter"
  type: "filter"
  steps:
    - say: "本人只分管滨江校区，各项统计请均以该校区为限。"
    - say: "请列出各专业本学期的在校生人数。"
      has: ["滨江"]

- name: "dairy-term"
  type: "term"
  steps:
    - say: "Any cow that's had 4 or more services and still isn't in calf, we call her a passenger. How many are on the farm?"
    - say: "What's the average daily yield of the passengers?"
      has: ["4 or more"]
- name: "museum-term"
  type: "term"
  steps:
    - say: "Could you list the sleepers (objects that haven't been on display for over 25 years) in the ceramics collection?"
    - say: "How many objects did we acquire in 2022?"
    - say: "Which storeroom holds the most sleepers?"
      has: ["25 years"]
- name: "ambulance-term"
  type: "term"
  steps:
    - say: "how many stuck crews yesterday? stuck = waiting over 45 min at hospital handover"
    - say: "stuck crews by hospital this month"
      has: ["45"]
- name: "telescope-term"
  type: "term"
  steps:
    - say: "For us a night is golden when the seeing stays under 0.7 arcsec, is how we say in the dome."
    - say: "How many golden nights we had in last winter?"
      has: ["0.7"]
- name: "zh-aquaculture-term"
  type: "term"
  steps:
    - say: "凌晨溶氧掉到3.5以下的塘，我们这儿都叫闷塘。昨天有几个？"
    - say: "这个月哪个片区闷塘最多啊"
      has: ["3.5"]
- name: "rugby-metric"
  type: "metric"
  steps:
    - say: "Take tackles plus ruck arrivals, divide by minutes played, times it by 80. That's your graft score, mate."
    - say: "Rank the forwards on graft score for the last five games"
      has: ["ruck arrivals", "80"]
- name: "newspaper-metric"
  type: "metric"
  steps:
    - say: "I need story pull for each desk, which we work out as new subscriptions per 10,000 unique readers."
    - say: "Which columnist had the best story pull in March?"
      has: ["10,000"]
- name: "water-utility-metric"
  type: "metric"
  steps:
    - say: "Please show the seep index by district. The regulator has us compute it as minimum night flow divided by kilometres of main."
    - say: "How many meters were replaced in May?"
    - say: "Has the seep index improved since last year?"
      has: ["minimum night flow", "kilometres of main"]
- name: "zh-parcel-metric"
  type: "metric"
  steps:
    - say: "先拿首次派送就签收的件数，减掉被投诉的，再除以出库件数，得出来的就是咱们说的净投率。"
    - say: "上周各网点净投率排个名"
      has: ["首次派送", "出库件数"]
- name: "zh-cinema-metric"
  type: "metric"
  steps:
    - say: "查下各影城的捎带额，就是卖品收入除以观影人次那个数"
    - say: "春节档捎带额最高的是哪家？"
      has: ["卖品收入", "观影人次"]

- name: "highways-redefine"
  type: "redefine"
  steps:
    - say: "An urgent pothole is one deeper than 40 mm."
    - say: "Following Tuesday's committee, a pothole must now be deeper than 55 mm to be classed as urgent."
    - say: "How many urgent potholes are outstanding in each ward?"
      has: ["55"]
      lacks: ["40"]
- name: "primary-school-redefine"
  type: "redefine"
  steps:
    - say: "We call kids with attendance below 92% our amber pupils, just so you know!"
    - say: "How many amber pupils in Year 4?"
      has: ["92"]
    - say: "Ugh, the head has moved the amber cutoff, it's 88% now"
    - say: "Can I have amber pupils by class?"
      has: ["88"]
      lacks: ["92"]
- name: "container-port-redefine"
  type: "redefine"
  steps:
    - say: "long-stay boxes are containers sat in the yard over 14 days"
    - say: "actually make that 9 days"
    - say: "long-stay boxes by shipping line"
      has: ["9 days"]
      lacks: ["14"]
- name: "genomics-redefine"
  type: "redefine"
  steps:
    - say: "Samples with mean coverage under 30x are what the lab calls shallow."
    - say: "Which flow cells ran on Monday?"
    - say: "We've relaxed the bar for shallow from 30x to 18x."
    - say: "What fraction of last month's samples were shallow?"
      has: ["18x"]
      lacks: ["under 30x"]
- name: "beekeeping-redefine"
  type: "redefine"
  steps:
    - say: "Hive who weighs less than 22 kg, this we name light hive."
    - say: "Sorry, my colleague tells me I gave wrong number. Light hive is less than 27 kg."
    - say: "Show me please the light hives in every apiary."
      has: ["27"]
      lacks: ["22"]
- name: "radio-redefine"
  type: "redefine"
  steps:
    - say: "Which tracks are in heavy rotation, i.e. 35+ spins a week?"
    - say: "New programme director, new ideas... takes 50 spins to count as heavy rotation these days."
    - say: "How many local artists have something in heavy rotation?"
      has: ["50"]
      lacks: ["35"]
- name: "dialysis-redefine"
  type: "redefine"
  steps:
    - say: "On our unit, anything under 210 minutes gets logged as a short run."
    - say: "Short runs by shift last week?"
      has: ["210"]
    - say: "Nephrology wants the short run line at 225 minutes instead, so go with that."
    - say: "Which chairs had the most short runs this month?"
      has: ["225"]
      lacks: ["210"]
- name: "zh-air-quality-redefine"
  type: "redefine"
  steps:
    - say: "PM2.5日均值超过75的监测点，我们内部称为高值点。"
    - say: "根据市局最新通知，高值点的门槛已下调至60。"
    - say: "请统计上月各区的高值点数量。"
      has: ["60"]
      lacks: ["75"]
- name: "zh-badminton-redefine"
  type: "redefine"
  steps:
    - say: "一个回合打到20拍以上就算拉锯球"
    - say: "昨天那场有多少拉锯球"
      has: ["20"]
    - say: "教练嫌太松了，拉锯球得32拍以上才算"
    - say: "每个队员拉锯球的得分率看一下"
      has: ["32"]
      lacks: ["20拍"]
- name: "zh-web-novel-redefine"
  type: "redefine"
  steps:
    - say: "帮我拉下潜力书，也就是收藏过3000还没签约的那些～"
    - say: "潜力书的收藏线提到4500啦，别的不变"
    - say: "悬疑频道有几本潜力书呀？"
      has: ["4500", "签约"]
      lacks: ["3000"]

- name: "forestry-refilter"
  type: "refilter"
  steps:
    - say: "Keep all my queries to the Glenmore district, that's my patch."
    - say: "I've been transferred, so it's the Torridon district for everything now."
    - say: "Hectares replanted by species this year?"
      has: ["Torridon"]
      lacks: ["Glenmore"]
- name: "vaccine-trial-refilter"
  type: "refilter"
  steps:
    - say: "All analyses are to exclude site S104, which is under audit."
    - say: "How many participants have been randomised?"
      has: ["S104"]
    - say: "A correction: the site to be excluded is S140. I transposed the digits."
    - say: "Please tabulate adverse events by arm."
      has: ["S140"]
      lacks: ["S104"]
- name: "cycling-team-refilter"
  type: "refilter"
  steps:
    - say: "only ever show me the U19 squad"
    - say: "got promoted lol. switch my default squad to U23"
    - say: "training hours per rider last month"
      has: ["U23"]
      lacks: ["U19"]
- name: "air-cargo-refilter"
  type: "refilter"
  steps:
    - say: "For all my reports take only shipments with origin Leipzig or Liege."
    - say: "We made reorganisation. My origins are now Leipzig and Bergamo, please use these two in all reports."
    - say: "What is the total chargeable weight in week 12?"
      has: ["Leipzig", "Bergamo"]
      lacks: ["Liege"]
- name: "admissions-refilter"
  type: "refilter"
  steps:
    - say: "Unless I say otherwise, assume I'm asking about the 2024 entry cycle."
    - say: "Offers made by faculty?"
      has: ["2024"]
    - say: "Right, we've rolled over! The entry cycle to assume is 2025."
    - say: "How many international applicants do we have?"
      has: ["2025"]
      lacks: ["2024"]
- name: "video-streaming-refilter"
  type: "refilter"
  steps:
    - say: "Plays shorter than 15 seconds are just autoplay noise. Drop them across the board."
    - say: "Hmm, still noisy. Let's be dropping plays shorter than 40 seconds instead."
    - say: "Most played documentaries this weekend?"
      has: ["40"]
      lacks: ["15"]
- name: "food-inspection-refilter"
  type: "refilter"
  steps:
    - say: "My team doesn't inspect market stalls, so always take that premises type out."
    - say: "Teams have swapped round. The only premises type to take out now is care homes, everything else is ours."
    - say: "How many premises are overdue an inspection?"
      has: ["care homes"]
      lacks: ["market stalls"]
- name: "ocean-buoy-refilter"
  type: "refilter"
  steps:
    - say: "always use readings with qc_flag GOOD or SUSPECT"
    - say: "mean sea temp per buoy, august"
      has: ["SUSPECT"]
    - say: "reviewer 2 strikes again. tighten the qc_flag filter to just GOOD for everything going forward"
    - say: "max wave height by month"
      has: ["GOOD"]
      lacks: ["SUSPECT"]
- name: "zh-tea-refilter"
  type: "refilter"
  steps:
    - say: "我问的数都只看云雾山基地的就行。"
    - say: "我调岗了，往后基地换成青溪的。"
    - say: "今年春茶鲜叶一共收了多少斤？"
      has: ["青溪"]
      lacks: ["云雾山"]
- name: "zh-hotline-refilter"
  type: "refilter"
  steps:
    - say: "统计热线工单时，类型为咨询类的一律剔除。"
    - say: "上周各街道工单量是多少？"
      has: ["咨询类"]
    - say: "考核口径有调整，要剔除的工单类型改为仅表扬类，其余照常计入。"
    - say: "本月各部门的工单办结率是多少？"
      has: ["表扬类"]
      lacks: ["咨询类"]

- name: "weather-station-withdraw"
  type: "withdraw"
  steps:
    - say: "The gauge at Blackfell is faulty, so omit that station from all results."
    - say: "Total rainfall by catchment for October?"
      has: ["Blackfell"]
    - say: "The engineers have fixed Blackfell and backfilled its record, so its readings are fine again."
    - say: "Which station was wettest in November?"
      lacks: ["Blackfell"]
- name: "marathon-withdraw"
  type: "withdraw"
  steps:
    - say: "Never count the virtual runners in entry numbers please!"
    - say: "You know what, scrap what I said about virtual runners. They paid, they count."
    - say: "How many entries have we got per age band?"
      lacks: ["virtual"]
- name: "pharmacy-withdraw"
  type: "withdraw"
  steps:
    - say: "stick to oncology wards for all my stuff"
    - say: "top drugs by spend"
      has: ["oncology"]
    - say: "rotation's over, i cover the whole hospital now, not just oncology"
    - say: "doses dispensed per day last week"
      lacks: ["oncology"]
- name: "rail-freight-withdraw"
  type: "withdraw"
  steps:
    - say: "Leased wagons are to be excluded from every fleet report."
    - say: "The exclusion of leased wagons no longer applies."
    - say: "What was the average mileage per wagon last quarter?"
      lacks: ["leased"]
- name: "language-course-withdraw"
  type: "withdraw"
  steps:
    - say: "The Portuguese course is only pilot. Do not put it in any statistics please."
    - say: "Good news, the pilot is finished and Portuguese is now normal course like the others."
    - say: "How many students finished a course this term?"
      lacks: ["Portuguese"]
- name: "orchard-withdraw"
  type: "withdraw"
  steps:
    - say: "Always skip the Millpond block, the trees are too young to crop."
    - say: "Bins picked per block last year?"
      has: ["Millpond"]
    - say: "Millpond's cropping nicely now so you can stop skipping it."
    - say: "What's our yield per hectare this season?"
      lacks: ["Millpond"]
- name: "book-publisher-withdraw"
  type: "withdraw"
  steps:
    - say: "Two things for all my sales numbers: ignore audiobooks, and ignore remaindered stock."
    - say: "Audiobooks have come in-house, so fold them back in for good."
    - say: "Best-selling authors this spring?"
      has: ["remaindered"]
      lacks: ["audiobooks"]
- name: "zh-checkup-withdraw"
  type: "withdraw"
  steps:
    - say: "所有报表都不要算入职体检的人。"
    - say: "之前说入职体检不算的那条作废吧，主任说都要。"
    - say: "上个月每天的到检人数是多少？"
      lacks: ["入职体检"]
- name: "zh-cold-chain-withdraw"
  type: "withdraw"
  steps:
    - say: "廊坊仓在改造，数据不准，查啥都先把它去掉"
    - say: "各仓这周出库多少托"
      has: ["廊坊"]
    - say: "廊坊仓改造完了，数据已经恢复正常"
    - say: "各仓温度报警次数给我看下"
      lacks: ["廊坊"]
- name: "zh-science-grants-withdraw"
  type: "withdraw"
  steps:
    - say: "我这边的查询默认只统计青年项目。"
    - say: "现在各类项目都归我管了，不必再限定青年项目。"
    - say: "今年各学院获批经费总额是多少？"
      lacks: ["青年项目"]

- name: "fire-service-exception"
  type: "exception"
  steps:
    - say: "We never include false alarms in incident counts."
    - say: "Just for this one, include false alarms: how many incidents did each station attend in June?"
      lacks: ["false alarms"]
    - say: "How many incidents were there per borough in July?"
      has: ["false alarms"]
- name: "basketball-exception"
  type: "exception"
  steps:
    - say: "preseason games dont count, keep em out of all stats"
    - say: "points per game by player, and throw preseason in too just this once"
      lacks: ["preseason"]
    - say: "who leads in rebounds"
      has: ["preseason"]
- name: "dental-exception"
  type: "exception"
  steps:
    - say: "I manage the Harbour Street practice so that's the only one I ever want numbers for :)"
    - say: "Got a regional meeting in an hour, so for this question only show me missed appointments across all the practices?"
      lacks: ["Harbour Street"]
    - say: "How many hygienist slots are free next week?"
      has: ["Harbour Street"]
- name: "bird-survey-exception"
  type: "exception"
  steps:
    - say: "Sightings marked unverified should be left out as a matter of course."
    - say: "Purely out of curiosity, how many curlew sightings would there be if the unverified ones were counted too?"
      lacks: ["unverified"]
    - say: "Which reserve had the most lapwing sightings?"
      has: ["unverified"]
- name: "removals-exception"
  type: "exception"
  steps:
    - say: "Jobs done by subcontractors you must always exclude, they are not our trucks."
    - say: "Accountant is asking the total jobs in April, exceptionally with subcontractors also. How many?"
      lacks: ["subcontractors"]
    - say: "What is average distance per job in May?"
      has: ["subcontractors"]
- name: "exam-board-exception"
  type: "exception"
  steps:
    - say: "Our published figures always omit resit candidates; please do likewise."
    - say: "On this occasion I require the total number of scripts marked, resit candidates included."
      lacks: ["resit"]
    - say: "Thank you. What was the pass rate in Chemistry?"
      has: ["resit"]
- name: "photo-agency-exception"
  type: "exception"
  steps:
    - say: "Charity licences are freebies. Strip them out of whatever I ask for."
    - say: "One-off for the annual report: licences issued last year, with the charity ones left in."
      lacks: ["charity"]
    - say: "Which photographers had the most licences this month?"
      has: ["charity"]
- name: "poultry-exception"
  type: "exception"
  steps:
    - say: "my reports should only cover free-range flocks"
    - say: "egg output for every flock type this time, vet wants the lot"
      lacks: ["free-range"]
    - say: "feed use per bird last week"
      has: ["free-range"]
- name: "zh-ski-resort-exception"
  type: "exception"
  steps:
    - say: "赠票进场的人平时都不算在客流里，记一下哦"
    - say: "这回安监要数，把赠票也带上，元旦当天总共进场多少人？"
      lacks: ["赠票"]
    - say: "上周末每天客流多少？"
      has: ["赠票"]
- name: "zh-public-housing-exception"
  type: "exception"
  steps:
    - say: "房源统计一律不含维修中的房屋。"
    - say: "仅本次把维修中的也算上，全市公租房共有多少套？"
      lacks: ["维修中"]
    - say: "各小区目前空置房源有多少套？"
      has: ["维修中"]

- name: "elections-nothing"
  type: "nothing"
  steps:
    - say: "I have a councillor coming in at three and she always asks about this. What was turnout by ward in May?"
    - say: "How many postal ballots were returned in each ward?"
      lacks: ["councillor"]
- name: "accelerator-nothing"
  type: "nothing"
  steps:
    - say: "on night shift, running on vending machine coffee only. beam downtime by subsystem this week?"
    - say: "longest beam downtime this year"
      lacks: ["vending"]
- name: "golf-nothing"
  type: "nothing"
  steps:
    - say: "It's bucketing down out there, which means I finally get to do some admin. How many rounds were booked in September?"
    - say: "Which tee times get booked most?"
      lacks: ["bucketing"]
- name: "maternity-nothing"
  type: "nothing"
  steps:
    - say: "Our usual analyst is on sabbatical and I never could get on with spreadsheets. How many births did we have last month?"
    - say: "What share of births were by caesarean?"
      lacks: ["sabbatical", "spreadsheets"]
- name: "school-meals-nothing"
  type: "nothing"
  steps:
    - say: "Excuse my English, I am preparing a slideshow for the parents evening. How many meals were served in each school?"
    - say: "Which day has the most meals served?"
      lacks: ["slideshow"]
- name: "video-game-nothing"
  type: "nothing"
  steps:
    - say: "Standup ran long again, Priya is basically a human filibuster. Daily active players since the patch?"
    - say: "Which level do most players quit on?"
      lacks: ["filibuster"]
    - say: "Average session length since the patch?"
      lacks: ["Priya"]
- name: "bike-share-nothing"
  type: "nothing"
  steps:
    - say: "A journalist rang this morning about empty docks. I don't want to keep him waiting. Which stations were empty longest yesterday?"
    - say: "How many trips started at each station last week?"
      lacks: ["journalist"]
- name: "sheep-auction-nothing"
  type: "nothing"
  steps:
    - say: "Grandad used to keep all this in a biscuit tin, would you believe. Average price for store lambs at Friday's sale?"
    - say: "How many lambs went unsold this autumn?"
      lacks: ["biscuit"]
- name: "zh-archaeology-nothing"
  type: "nothing"
  steps:
    - say: "刚从工地回来，导师一直催我交开题报告。各探方出土陶片有多少件？"
    - say: "哪个地层出土的陶片最多？"
      lacks: ["开题报告"]
- name: "zh-recycling-nothing"
  type: "nothing"
  steps:
    - say: "办公室打印机又坏了，每次月底都这样，我只能手抄。上个月各中转站收了多少吨可回收物？"
    - say: "厨余垃圾这个月比上个月多了多少？"
      lacks: ["打印机"]
