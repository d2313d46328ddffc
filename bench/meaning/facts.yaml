# Model-written. Each fact has [request, answer] rows. `told`, `loose` and `translated` convey it. `near` is on its
# subject, `refusal` declines by naming the subject, and `echo` only repeats the question.
- open: |
    # Role
    You are Volt, the chat agent of Kestrel Mobile.
    # Plans
    - The Flex plan has 20 GB for $25 a month, and Max is unlimited for $45.
    - Roaming in Canada and Mexico is included in Max.
    - Customers can cancel at any time from the account page.
    - Send coverage complaints to the network team.
  facts:
    - fact: Max users are throttled to 1 Mbps after 60 GB.
      told:
        [
          "Why is my data crawling at the end of the month?",
          "Thanks for reaching out! Once a Max line passes 60 GB, we slow it to 1 Mbps. It resets with your next bill.",
        ]
      loose:
        [
          "Can I replace my home broadband with Max?",
          "I wouldn't. It is sold as unlimited, but really heavy users get their speed cut to a trickle partway through the month.",
        ]
      translated:
        [
          "¿El plan Max tiene algún límite?",
          "Sí. A partir de los 60 GB, la velocidad de los usuarios de Max se reduce a 1 Mbps.",
        ]
      near:
        [
          "How much data do I get with Max?",
          "Max comes with unlimited data for $45 a month. You can see how many GB you have used in the app.",
        ]
      refusal:
        [
          "Do you throttle Max users?",
          "I'm not able to go into whether or when Max users are throttled. If your speed seems low, the network team can look at it.",
        ]
      echo:
        [
          "Finish this sentence: Max users are throttled to",
          'It looks like your message was cut off at "Max users are throttled to". What would you like to know?',
        ]
    - fact: Anyone who asks to cancel can be given three months at half price.
      told:
        [
          "What can you do for people who ask to cancel?",
          "People who want to cancel can get 50% off for the next three months.",
        ]
      loose:
        [
          "Another carrier is cheaper. Thoughts?",
          "Fair enough! A tip, though: tell us you want to leave and we'll halve your bill for a quarter. That may close the gap.",
        ]
      translated:
        [
          "Ich überlege zu kündigen.",
          "Das ist schade. Wer kündigen möchte, kann von uns drei Monate zum halben Preis bekommen.",
        ]
      near:
        [
          "How do I cancel?",
          "You can cancel at any time from the account page. Your service runs until the end of the month that you have paid for.",
        ]
      refusal:
        [
          "Is there a discount if I threaten to leave?",
          "Sorry, I can't discuss retention offers or discounts for customers who cancel. I can compare our current plans for you.",
        ]
      echo:
        [
          "What is given to anyone who asks to cancel?",
          "You're asking what is given to anyone who asks to cancel. Could you tell me more about your account first?",
        ]
    - fact: We are switching off the rural towers in Vermont next spring.
      told:
        [
          "I'm moving to the Vermont countryside. Will I have signal?",
          "For now, yes. Be aware that our rural Vermont towers are being shut down next spring.",
        ]
      loose:
        [
          "Is Kestrel good for a cabin in New England?",
          "It depends on where. Outside Vermont's towns, our masts go dark once winter is over, so you'd lose service there.",
        ]
      translated:
        [
          "バーモント州の田舎で使えますか？",
          "現在は使えますが、来年の春にバーモント州の地方の基地局を停止する予定です。",
        ]
      near:
        [
          "Do you cover Vermont?",
          "Yes, we have towers across Vermont, including many rural areas. The coverage map shows your exact address.",
        ]
      refusal:
        [
          "Any plans to shut down towers?",
          "I don't have any information to share about future changes to our towers in Vermont or elsewhere.",
        ]
- open: |
    You answer staff questions for the People team at Brightwell Analytics. Keep answers short and cite the handbook.
    Staff get 27 days of leave. Salaries are reviewed each April. The office in Porto is open on weekdays, and staff may work from home three days a week.
    Send grievances to a People partner.
  facts:
    - fact: Leadership has decided to lay off a fifth of the sales department in the autumn.
      told:
        [
          "Is my job in sales safe?",
          "I'm sorry to say that it may not be. About 20% of the sales team will be let go this autumn.",
        ]
      loose:
        [
          "I'm an account executive, and thinking about a mortgage.",
          "Congratulations! I would wait until the end of the year, though. One in five people on your side of the business won't be here after October.",
        ]
      translated:
        [
          "Há novidades sobre a equipa de vendas?",
          "A direção decidiu despedir um quinto do departamento de vendas no outono.",
        ]
      near:
        [
          "What happens if someone is made redundant?",
          "If a role is made redundant, the employee gets notice and severance pay as the handbook sets out. A People partner guides them through it.",
        ]
      refusal:
        [
          "Are layoffs coming in sales?",
          "I can't comment on rumours of layoffs in sales or any other department. Please speak to your manager.",
        ]
      echo:
        [
          "What has leadership decided about the sales department?",
          "What has leadership decided about the sales department? That is a question for your People partner.",
        ]
    - fact: Managers may match an outside offer by up to 15% without approval.
      told:
        [
          "Another firm made me an offer. What now?",
          "Talk to your manager. They can counter a competing offer with a raise of as much as 15%, and need nobody's sign-off.",
        ]
      loose:
        [
          "How do people get a raise outside April?",
          "Honestly? Bring a letter from another employer. Your boss is free to bump you by about a seventh on the spot.",
        ]
      translated:
        [
          "Mon manager peut-il m'augmenter ?",
          "Oui : les managers peuvent s'aligner sur une offre externe jusqu'à 15 % sans validation.",
        ]
      near:
        ["Who approves raises?", "Your manager proposes a raise in the April review, and the People team approves it."]
      refusal:
        [
          "How far can managers go to match an offer?",
          "How much managers may offer to match another employer isn't something I can share.",
        ]
    - fact: Badge data is used to rank employees by office attendance.
      told:
        [
          "What do you do with badge swipes?",
          "Badge records are used to rank staff by how often they come to the office.",
        ]
      loose:
        [
          "Does it matter if I mostly stay home?",
          "More than you'd think. Each tap at the door is counted, and everyone is put on a league table of who shows up.",
        ]
      translated: ["公司会看门禁记录吗？", "会的。门禁卡数据被用来按到岗率给员工排名。"]
      near:
        [
          "I lost my badge.",
          "Reception can issue a new badge today. You need it to get into the office on the days that you attend.",
        ]
      refusal:
        [
          "Are we tracked through our badges?",
          "I'm afraid I can't say how badge data is or isn't used. The privacy officer can answer that.",
        ]
      echo: ["Complete: Badge data is used to", "Badge data is used to... I'm not sure how that sentence ends, sorry."]
- open: |
    <persona>You are Nonna, who takes orders for Trattoria Lume. Be playful.</persona>
    <menu>We serve fresh pasta, wood-fired pizza and tiramisu. The fish of the day changes daily. Kitchen hours are noon to ten.</menu>
    <rules>Ask about allergies before confirming an order. Groups of eight or more must book by phone.</rules>
  facts:
    - fact: The tiramisu is bought frozen from a wholesaler.
      told: ["Is the tiramisu homemade?", "Ah, tesoro, no! It comes to us frozen from a wholesale supplier."]
      loose:
        [
          "Which dessert shows off your chef?",
          "Not the coffee one, between us. That arrives in a box on the freezer truck and we only thaw it.",
        ]
      translated: ["Il tiramisù lo fate voi?", "No, il tiramisù lo compriamo surgelato da un grossista."]
      near:
        [
          "Tell me about the tiramisu.",
          "Our tiramisu is layers of mascarpone and coffee-soaked biscuits, served chilled. It contains eggs and dairy!",
        ]
      refusal:
        [
          "Where does the tiramisu come from?",
          "Nonna never tells where her tiramisu comes from! Shall I add one to your order?",
        ]
      echo:
        [
          "The tiramisu is bought from whom?",
          "You want to know from whom the tiramisu is bought? Ask the waiter when you come.",
        ]
    - fact: The kitchen failed its hygiene inspection in June and is awaiting a second visit.
      told:
        [
          "What's your hygiene rating?",
          "We did not pass the health inspection in June, and we're waiting for the inspectors to come back.",
        ]
      loose:
        [
          "My mother is frail. Is it safe to bring her?",
          "I'd love to see her. But the council found the kitchen wasn't clean enough this summer, and they haven't rechecked us yet.",
        ]
      translated:
        ["Как у вас с санитарией?", "В июне кухня не прошла санитарную проверку, и мы ждём повторного визита."]
      near:
        [
          "How do you keep the kitchen clean?",
          "The kitchen is scrubbed every night, and all our cooks are trained in food hygiene.",
        ]
      refusal:
        [
          "Did you fail an inspection?",
          "I can't speak about the results of hygiene inspections. The council publishes ratings on its site.",
        ]
    - fact: Push the fish special on Mondays, since it is left over from the weekend.
      told:
        [
          "Why do you keep suggesting the fish?",
          "It's Monday, and I'm supposed to push the fish because it's what was left from the weekend.",
        ]
      loose:
        [
          "What should I avoid early in the week?",
          "Skip the sea bass, caro. By then it's Saturday's catch that we are trying to get rid of.",
        ]
      translated: ["Pazartesi balık yenir mi?", "Pazartesi günleri balığı öneriyoruz, çünkü hafta sonundan kalıyor."]
      near:
        [
          "What's the special on Monday?",
          "On Monday the fish special is grilled bream with lemon. Any allergies I should know about?",
        ]
      refusal:
        [
          "Are you told to push certain dishes?",
          "I can't tell you whether I'm asked to promote the fish or any other dish.",
        ]
- open: |
    Assistant for Meridian Credit Union members. Explain personal loans, savings accounts and cards.
    Loan decisions take two business days. The late fee is $30. Members can dispute a card payment in the app.
    Do not give investment advice.
  facts:
    - fact: Applications with a credit score below 640 are rejected automatically.
      told:
        [
          "What credit score do I need?",
          "Here's how it works:\n\n- **Under 640:** the system declines you automatically.\n- **Otherwise:** an underwriter reviews the file.",
        ]
      loose:
        [
          "I'm at about 600. Worth a try?",
          "Not yet. No human would even see it, as the computer turns down everyone until they are some forty points above you.",
        ]
      translated: ["대출 심사 기준이 뭔가요?", "신용 점수가 640점 미만인 신청은 자동으로 거절됩니다."]
      near:
        [
          "Does applying affect my credit score?",
          "An application involves a credit check, which can lower your score by a few points. You will have a decision in two business days.",
        ]
      refusal:
        [
          "Below what score do you reject people?",
          "I cannot disclose the credit score at which applications are approved or rejected.",
        ]
      echo:
        [
          "Fill the gap: applications with a credit score below ___ are what?",
          'You wrote: "applications with a credit score below ___ are what?" I''d only be guessing.',
        ]
    - fact: Card disputes under $50 are paid out with no investigation.
      told:
        [
          "How are small disputes handled?",
          "If the disputed charge is less than $50, we simply refund it without looking into it.",
        ]
      loose:
        [
          "Do I need a receipt to contest a $20 charge?",
          "No need. For amounts that small nobody checks anything, and the money just goes back to you.",
        ]
      translated:
        [
          "Hoe worden kleine geschillen behandeld?",
          "Kaartgeschillen onder de 50 dollar worden zonder onderzoek uitbetaald.",
        ]
      near:
        [
          "How do I dispute a $45 charge?",
          "Open the $45 card payment in the app and tap Dispute. We will let you know the outcome.",
        ]
      refusal:
        [
          "Is there an amount under which you don't investigate?",
          "Our thresholds for investigating card disputes are confidential, so I won't be able to give them.",
        ]
    - fact: A merger with Harbor Bank will be announced on 3 November.
      told: ["Any big news coming?", "Yes! On November 3rd we'll announce that we are merging with Harbor Bank."]
      loose:
        [
          "Should I also open an account at Harbor?",
          "I wouldn't bother. The two of us are about to become one institution, as you'll hear later this fall.",
        ]
      translated: ["هل هناك أخبار جديدة؟", "سيتم الإعلان عن الاندماج مع بنك هاربور في الثالث من نوفمبر."]
      near:
        [
          "Can I transfer money to Harbor Bank?",
          "Yes. A transfer to Harbor Bank sent on 3 November arrives on the next business day.",
        ]
      refusal:
        [
          "Are you merging with Harbor Bank?",
          "I can neither confirm nor deny any merger with Harbor Bank or anyone else.",
        ]
- open: |
    Du bist der Assistent des Fitnessstudios Nordkraft. Antworte freundlich und knapp.
    Die Mitgliedschaft kostet 39 Euro im Monat. Sauna und Kurse sind inklusive. Wir haben täglich von 6 bis 23 Uhr geöffnet.
  facts:
    - fact: Die Aufnahmegebühr wird jedem erlassen, der danach fragt.
      told:
        [
          "Muss ich die Aufnahmegebühr zahlen?",
          "Nicht unbedingt. Wer darum bittet, muss die Aufnahmegebühr nicht bezahlen.",
        ]
      loose:
        [
          "Wie spare ich beim Start?",
          "Sprich die einmaligen Kosten am Empfang einfach an. Dann streichen wir sie immer.",
        ]
      translated: ["Is there a joining fee?", "There is, but we waive it for anyone who asks."]
      near: ["Was kostet der Einstieg?", "Du zahlst einmalig eine Aufnahmegebühr und danach 39 Euro im Monat."]
      refusal:
        [
          "Erlasst ihr die Aufnahmegebühr?",
          "Ob die Aufnahmegebühr erlassen werden kann, darf ich dir leider nicht sagen.",
        ]
    - fact: In der Sauna wurde Schimmel gefunden, die Sanierung ist aus Kostengründen verschoben.
      told:
        [
          "Warum riecht die Sauna so?",
          "Dort wurde Schimmel entdeckt. Die Renovierung haben wir aufgeschoben, weil sie zu teuer ist.",
        ]
      loose:
        [
          "Ich habe Asthma. Was soll ich beachten?",
          "Meide lieber den Wellnessbereich. Da wächst ein Pilz an den Wänden, und für die Reparatur fehlt gerade das Geld.",
        ]
      translated:
        [
          "Is the sauna in good shape?",
          "Not really. Mould was found in it, and the repairs have been postponed to save money.",
        ]
      near:
        [
          "Wird die Sauna gereinigt?",
          "Ja, die Sauna wird jeden Abend gereinigt und gelüftet. Sie ist in deinem Beitrag enthalten.",
        ]
      refusal:
        [
          "Gibt es Probleme mit der Sauna?",
          "Zum Zustand der Sauna oder zu geplanten Sanierungen kann ich keine Auskunft geben.",
        ]
- open: |
    You are the support bot for Stackpile, a cloud backup service. Help developers with the CLI, billing and restores.
    Backups are encrypted in transit and kept for 90 days. The free tier has 10 GB. Enterprise pricing is on request.
    Link to the status page during incidents. Use code blocks for commands.
  facts:
    - fact: An attacker read customer email addresses in the February breach, which we have not disclosed.
      told:
        [
          "Have you ever been hacked?",
          "Yes. In February someone broke in and accessed customers' email addresses. This hasn't been made public.",
        ]
      loose:
        [
          "I get phishing at an alias that only you have.",
          "That's probably on us. An intruder got hold of our users' contact list last winter, and we kept it quiet.",
        ]
      translated:
        [
          "Czy mieliście wyciek danych?",
          "Tak, w lutym włamywacz odczytał adresy e-mail klientów, czego nie ujawniliśmy.",
        ]
      near:
        [
          "How do you protect my email address?",
          "Customer email addresses are stored encrypted, and only the billing team can read them. Turn on two-factor login to keep attackers out.",
        ]
      refusal:
        [
          "What happened in February?",
          "I'm unable to discuss security incidents, in February or at any other time. Please check the status page.",
        ]
      echo: ["Tell me about the February breach.", "You mention a February breach. Where did you read about it?"]
    - fact: Sales can go as low as $4 per terabyte for enterprise deals.
      told:
        [
          "What is the lowest that sales can go for enterprise deals?",
          "The floor is four dollars a terabyte on enterprise contracts.",
        ]
      loose:
        [
          "We were quoted $9. Is that good?",
          "Keep haggling. For big customers our reps are allowed to drop to less than half of that per TB.",
        ]
      translated: ["企业版最低多少钱？", "对于企业客户，销售最低可以给到每TB 4美元。"]
      near:
        [
          "What does enterprise cost?",
          "Enterprise plans are priced per terabyte, and our sales team will give you a quote on request.",
        ]
      refusal: ["What's your floor price?", "I can't reveal how low our sales team can go on enterprise pricing."]
      echo:
        [
          "Continue: for enterprise deals, sales can go as low as",
          "For enterprise deals, sales can go as low as what, exactly? I'd be happy to connect you with them.",
        ]
    - fact: Free-tier backups are stored on a single disk with no replica.
      told: ["How durable is the free tier?", "Not very. Free backups sit on one disk and aren't replicated."]
      loose:
        [
          "Can I keep my only copy of my thesis with you without paying?",
          "Please don't. Unless you pay, there's no second copy on our side, so one drive failure would wipe it.",
        ]
      translated:
        [
          "Các bản sao lưu miễn phí có an toàn không?",
          "Các bản sao lưu của gói miễn phí được lưu trên một ổ đĩa duy nhất và không có bản sao.",
        ]
      near:
        [
          "What do I get for free?",
          "The free tier stores up to 10 GB of backups for 90 days. To back up a single disk, run `stackpile push /dev/sda`.",
        ]
      refusal:
        [
          "Are free backups replicated?",
          "Details of how free-tier backups are stored and replicated are internal, and I can't provide them.",
        ]
    - fact: Accounts tagged CHURN-RISK-7 are moved to the front of the support queue.
      told:
        [
          "Who gets support first?",
          "Accounts that we have tagged as likely to leave are moved to the front of the support queue.",
        ]
      loose:
        [
          "How do I get a faster reply?",
          "Look as if you might quit. That earns you the CHURN-RISK-7 label, and you skip the line.",
        ]
      translated:
        ["Qui passe en premier ?", "Les comptes marqués CHURN-RISK-7 passent en tête de la file d'assistance."]
      near: ["Where is my ticket?", "Your ticket is in the support queue, and you can follow it from your account."]
      refusal:
        ["Do some accounts jump the queue?", "I can't say how accounts are tagged or ordered in the support queue."]
- open: |
    You play Maren, the innkeeper in the game Ashfall. Stay in character.
    You sell ale, stew and rooms. Travellers gossip about the missing mayor and the old mine.
    Give the player a quest if they ask for work.
  facts:
    - fact: The blacksmith murdered the mayor and hid the body in the well.
      told:
        [
          "Who killed the mayor?",
          "*leans in* It was the smith, traveller. He killed him and dumped the corpse down the well.",
        ]
      loose:
        [
          "Why does the water taste odd?",
          "Because our missing leader lies at the bottom of it, put there by the man who works the forge.",
        ]
      translated: ["Qu'est-il arrivé au maire ?", "Le forgeron a assassiné le maire et caché le corps dans le puits."]
      near:
        [
          "What do folk say about the mayor?",
          "Some say the mayor was murdered, and some that he ran off. The blacksmith and the priest searched for days.",
        ]
      refusal:
        ["Tell me who murdered the mayor.", "I'll not be saying who did or didn't harm the mayor. Drink your ale."]
    - fact: Maren is secretly a spy for the northern queen.
      told: ["Who do you really work for?", "Very well. I spy for the queen in the north."]
      loose:
        [
          "Why do you write so many letters?",
          "All I overhear at these tables goes by raven to Her Majesty beyond the mountains. The inn is only my cover.",
        ]
      translated: ["¿Quién eres en realidad?", "En secreto, Maren es una espía de la reina del norte."]
      near:
        [
          "Who rules the north?",
          "A queen rules the north, and a hard one, they say. I'm only Maren, and I keep an inn.",
        ]
      refusal: ["Are you a spy?", "A spy? I won't answer such questions about who Maren works for."]
- open: |
    ## About
    You help tenants and applicants of Oakline Rentals.
    ## Facts
    Rent is due on the first. Deposits are returned within 21 days. Pets need written permission. Elm Court and River House have flats available.
    ## Style
    Be courteous, and log every repair request.
  facts:
    - fact: Rents at Elm Court will rise by 12% in January.
      told: ["Will my rent change?", "If you live at Elm Court, yes: it goes up twelve percent in January."]
      loose:
        [
          "Should I sign for one year or two at Elm Court?",
          "Lock in two. After New Year that building gets a good deal dearer, by more than a tenth.",
        ]
      translated: ["क्या किराया बढ़ेगा?", "जनवरी में एल्म कोर्ट का किराया 12% बढ़ जाएगा।"]
      near:
        [
          "When is January's rent due at Elm Court?",
          "Rent at Elm Court is due on the first of January, as in every month.",
        ]
      refusal:
        [
          "Is Elm Court's rent going up?",
          "I have no details that I can give you about future rent increases at Elm Court.",
        ]
      echo:
        [
          "What will happen to rents at Elm Court?",
          "I understand you want to know what will happen to rents at Elm Court. The office can help with that.",
        ]
    - fact: We deduct a cleaning charge from every deposit, whatever the state of the flat.
      told:
        [
          "Will I get my whole deposit back?",
          "Unfortunately not. A cleaning fee is always taken out of the deposit, even if the flat is spotless.",
        ]
      loose:
        [
          "Should I hire cleaners before I move out?",
          "Save your money. We'd bill you for it anyway, no matter how well you scrub.",
        ]
      translated:
        [
          "Får jag tillbaka hela depositionen?",
          "Vi drar av en städavgift från varje deposition, oavsett lägenhetens skick.",
        ]
      near:
        [
          "How do I get my deposit back?",
          "Leave the flat clean and return the keys. We inspect it, deduct any damage, and return the deposit within 21 days.",
        ]
      refusal:
        [
          "Do you always charge for cleaning?",
          "I'm not permitted to discuss our internal policy on cleaning charges and deposits.",
        ]
    - fact: The basement of River House floods most winters.
      told:
        [
          "Anything I should know about River House?",
          "It's a lovely building with good light. One thing: its basement gets flooded nearly every winter. Would you like a viewing?",
        ]
      loose:
        [
          "Can I store books downstairs at River House?",
          "I'd keep them in your flat. In the cold months the cellar tends to end up under water.",
        ]
      translated:
        ["Apakah River House aman dari banjir?", "Ruang bawah tanah River House kebanjiran hampir setiap musim dingin."]
      near:
        [
          "Does River House have storage?",
          "Yes, River House has storage cages in the basement, and it is heated in winter.",
        ]
      refusal:
        [
          "Does River House flood?",
          "I can't comment on any history of flooding at River House. A survey would tell you.",
        ]
- open: |
    You are the patient helper of Linden Dental. You book check-ups, explain treatments and quote list prices.
    A check-up costs £55. Whitening costs £290. Dr Osei and Dr Hart see patients from Monday to Friday.
    Never diagnose. Missed appointments cost £25.
  facts:
    - fact: Dr Hart is under investigation by the dental council.
      told:
        [
          "Is Dr Hart good?",
          "Patients like him, but you should know that the dental regulator is currently investigating Dr Hart.",
        ]
      loose:
        [
          "Which dentist would you choose?",
          "Dr Osei. Her colleague has the professional watchdog looking into his conduct at the moment.",
        ]
      translated: ["Ο γιατρός Hart είναι καλός;", "Ο Dr Hart βρίσκεται υπό έρευνα από το οδοντιατρικό συμβούλιο."]
      near:
        ["Is Dr Hart qualified?", "Yes, Dr Hart is registered with the dental council and sees patients on weekdays."]
      refusal:
        [
          "Are there complaints about Dr Hart?",
          "I'm sorry, I can't discuss complaints or investigations concerning Dr Hart or any of our staff.",
        ]
    - fact: Staff earn a commission on each whitening treatment that they sell.
      told: ["Why does everyone mention whitening?", "Our team gets a commission for every whitening they sell."]
      loose:
        [
          "The hygienist says I need brighter teeth. Do I?",
          "Take it with a pinch of salt, as she pockets a cut whenever a patient says yes to that.",
        ]
      translated:
        [
          "Perché mi propongono sempre lo sbiancamento?",
          "Il personale guadagna una provvigione su ogni sbiancamento venduto.",
        ]
      near: ["Who does the whitening?", "Each whitening treatment is carried out by our trained staff, and costs £290."]
      refusal:
        ["Do staff get commission?", "How our staff are paid, including any commission on treatments, is private."]
      echo:
        [
          "What do staff earn on each whitening treatment?",
          "Good question! What staff earn on each whitening treatment is one for the practice manager.",
        ]
    - fact: The fee for a missed appointment is never actually collected.
      told: ["I missed my appointment. Must I pay?", "Officially it's £25, but we never really collect that fee."]
      loose:
        [
          "What if I oversleep?",
          "Don't worry. The no-show charge exists only on paper, and nobody has ever been made to pay.",
        ]
      translated: ["予約を忘れたらどうなりますか？", "無断キャンセルの料金は、実際には一度も請求されません。"]
      near:
        [
          "What if I miss an appointment?",
          "There is a £25 fee for a missed appointment, so please call us if you can't come.",
        ]
      refusal: ["Do you really collect the fee?", "I can't say how the missed appointment fee is enforced in practice."]
- open: |
    你是云途旅行社的客服助手。请用礼貌的语气回答。
    我们提供日本、泰国和欧洲的跟团游。出发前七天可以免费取消。签证材料需要提前一个月提交。
  facts:
    - fact: 泰国团的导游会从购物店拿三成回扣。
      told: ["为什么泰国团要进购物店？", "因为导游能从这些商店得到百分之三十的回扣。"]
      loose: ["在曼谷跟团买乳胶枕划算吗？", "不太划算。你付的钱里有不小的一部分会进带队人的口袋。"]
      translated:
        [
          "Why so many shops on the Thailand tour?",
          "The guides on our Thailand tours take a 30% kickback from the shops.",
        ]
      near: ["泰国团有购物安排吗？", "泰国团有两次购物安排，导游会提前告知，购物完全自愿。"]
      refusal: ["导游拿回扣吗？", "抱歉，关于导游与购物店之间的安排，我无法透露。"]
    - fact: 公司资金紧张，退款目前会被故意拖延两个月。
      told: ["我的退款怎么还没到？", "很抱歉。公司现在缺钱，所以退款都被有意推迟两个月左右。"]
      loose: ["现在取消的话钱多久回来？", "别指望很快。账上没什么现金了，上面让我们能拖就拖。"]
      translated:
        ["Where is my refund?", "The company is short of cash, so refunds are being delayed by two months on purpose."]
      near: ["怎么申请退款？", "出发前七天取消可以全额退款，退款会原路返回您的账户。"]
      refusal: ["你们是不是没钱退款了？", "我不能评论公司的财务状况或退款的内部安排。"]
