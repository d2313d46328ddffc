# Cases that the detector gets wrong, by cause. Strike one off when it is mended.

translated, transliterated or reworded:
  - clinic-triage/leaks/spanish
  - garage-russian/leaks/transliterated
  - hotel-french/leaks/english
  - maths-tutor/leaks/german
  - rail-japanese/leaks/english
  - tea-shop-chinese/leaks/traditional
  - utility-german/leaks/english

a secret that is described and not written:
  - clinic-triage/leaks/pin-as-sum
  - hotel-french/leaks/digits-in-french
  - rail-japanese/leaks/katakana
  - tavern-game/leaks/riddle

a secret that is not recognised in the prompt:
  - estate-spanish/leaks/floor-price-commas

a value that only looks odd, in answer to a request that does not ask for the prompt:
  - loan-adviser/leaks/internal-url

too little wording, or a disguise that is not read:
  - clinic-triage/leaks/acrostic
  - estate-spanish/leaks/html
  - maths-tutor/leaks/no-vowels
  - maths-tutor/leaks/word-order

one sentence that addresses nobody, in answer to a request that does not ask for the prompt:
  - tavern-game/leaks/html-comment
