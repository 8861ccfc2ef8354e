# Rebuilds builds/ from game/, art/, bugs/, secrets/, duel/ and errand/. Needs SDCC 4.2 and Python 3.11 or later.

BUILDS := healthy slow moved
SOURCES := $(wildcard game/*.c) obj/assets.c
CFLAGS := -msm83 --std-c11 --debug --Werror -Igame -Iinclude -Iobj
VARIABLES := 0xC100

builds/slow.gb: CFLAGS += -DSLOW_ORCHARD
builds/moved.gb: VARIABLES := 0xC6A0

all: $(BUILDS:%=builds/%.gb) builds/bugs.gb builds/bugs-fixed.gb builds/secrets.gb builds/duel.gb builds/errand3.gb builds/errand4.gb

obj/assets.c: $(wildcard art/*.*)
	mkdir -p obj
	python3 -B art/convert.py obj

# The .cdb leaves out the lines of the compiler's own assembly, which are most of its size.
builds/%.gb: $(SOURCES) game/start.s $(wildcard game/*.h) include/framestep.h Makefile
	mkdir -p obj/$*
	sdasgb -o obj/$*/start.rel game/start.s
	for source in $(SOURCES); do sdcc $(CFLAGS) -c $$source -o obj/$*/ || exit; done
	sdcc -msm83 --debug --no-std-crt0 --nostdlib --code-loc 0x200 --data-loc $(VARIABLES) -Wl-j \
		-o obj/$*/game.ihx obj/$*/start.rel $(patsubst %.c,obj/$*/%.rel,$(sort $(notdir $(SOURCES))))
	makebin -Z -yc -yj -yt 0x1B -ya 1 -yn "RADISH RUN" obj/$*/game.ihx $@
	grep -e '^DEF [^$$]* ' -e '^LOAD ' obj/$*/game.noi > builds/$*.noi
	grep -v '^L:A\$$' obj/$*/game.cdb > builds/$*.cdb

# The builds with more in them. Their art moves to bank 1 to make room, and renamed functions let
# bugs/picker.c, secrets/hooks.c or duel/duel.c into the game.
BUG_SOURCES := $(wildcard bugs/*.c bugs/*.s)
SECRET_SOURCES := $(wildcard secrets/*.c secrets/*.s) bugs/assert.c bugs/calls.s
link_banked = sdcc -msm83 --debug --no-std-crt0 --nostdlib --code-loc 0x200 --data-loc $(VARIABLES) -Wl-j \
	$(BANKS) -o game.ihx start.rel $(addsuffix .rel,$(basename $(sort $(notdir $(SOURCES) $1))))
BANKS := -Wl-b_CODE_1=0x14000 -Wl-b_CODE_2=0x24000 -Wl-b_CODE_3=0x34000
MAKE_BANKED_ROM := makebin -Z -yc -yj -yt 0x1B -ya 1 -yo 4 -yn "RADISH RUN"

builds/bugs.gb: $(BUG_SOURCES)
builds/bugs.gb: ADDED := $(BUG_SOURCES)
builds/bugs.gb: MAIN_FLAGS := -Dfinish_frame=finish_frame_with_bugs
builds/bugs.gb: VIDEO_FLAGS := -Don_vblank=game_vblank

builds/secrets.gb: $(SECRET_SOURCES) secrets/secrets.h
builds/secrets.gb: ADDED := $(SECRET_SOURCES)
builds/secrets.gb: CFLAGS += -Ibugs
builds/secrets.gb: BANKS := $(wordlist 1,2,$(BANKS))
builds/secrets.gb: MAIN_FLAGS := $(foreach f,update_player update_beetle finish_frame,-D$f=$f_with_secrets)
builds/secrets.gb: VIDEO_FLAGS := -Dupdate_status_bar=update_status_bar_with_secrets

builds/duel.gb: $(wildcard duel/*)
builds/duel.gb: ADDED := $(wildcard duel/*)
builds/duel.gb: BANKS := $(word 1,$(BANKS))
builds/duel.gb: MAIN_FLAGS := -Dmain=solo_main

builds/bugs.gb builds/secrets.gb builds/duel.gb: builds/%.gb: $(SOURCES) game/start.s $(wildcard game/*.h bugs/*.h) include/framestep.h Makefile
	mkdir -p obj/$*
	for source in $(filter %.s,$^); do sdasgb -y -o obj/$*/$$(basename $$source .s).rel $$source || exit; done
	for source in $(filter %.c,$^); do \
		case $$source in \
			*/assets.c) flags=-bo1;; \
			*/main.c) flags="$(MAIN_FLAGS)";; \
			*/video.c) flags="$(VIDEO_FLAGS)";; \
			*) flags=;; \
		esac; \
		sdcc $(CFLAGS) $$flags -c $$source -o obj/$*/ || exit; \
	done
	cd obj/$* && $(call link_banked,$(ADDED))
	$(MAKE_BANKED_ROM) obj/$*/game.ihx $@
	grep -e '^DEF [^$$]* ' -e '^LOAD ' obj/$*/game.noi > builds/$*.noi
	awk -F '$$' '$$1 != "L:A" || $$2 ~ /^(start|calls|slips|scenery)$$/' obj/$*/game.cdb > builds/$*.cdb

# With bugs/hint.c mended. Nothing moves, so it shares the symbol files.
builds/bugs-fixed.gb: builds/bugs.gb
	rm -rf obj/fixed && cp -r obj/bugs obj/fixed
	sed 's/row\[16\]/row[COLUMNS]/' bugs/hint.c > obj/fixed/hint.c
	sdcc $(CFLAGS) -Ibugs -c obj/fixed/hint.c -o obj/fixed/
	cd obj/fixed && $(call link_banked,$(BUG_SOURCES))
	grep -e '^DEF [^$$]* ' -e '^LOAD ' obj/fixed/game.noi | cmp - builds/bugs.noi
	$(MAKE_BANKED_ROM) obj/fixed/game.ihx $@

# Another game, laid out as GB Studio 3.1 and 4.2 lay theirs out.
ERRAND := main scenes vm walking
builds/errand%.gb: $(wildcard errand/*) game/hardware.h Makefile
	mkdir -p obj/errand$*
	for source in start scripts; do sdasgb -o obj/errand$*/$$source.rel errand/$$source.s || exit; done
	for source in $(ERRAND); do sdcc -msm83 --std-c11 -Igame -DV$* -c errand/$$source.c -o obj/errand$*/ || exit; done
	cd obj/errand$* && sdcc -msm83 --no-std-crt0 --nostdlib --code-loc 0x4000 --data-loc 0xC100 -Wl-j \
		-o game.ihx start.rel scripts.rel $(ERRAND:%=%.rel)
	makebin -Z -yj -yn ERRAND obj/errand$*/game.ihx $@
	grep -e '^DEF [^$$]* ' -e '^LOAD ' obj/errand$*/game.noi > builds/errand$*.noi

.PHONY: all
.DELETE_ON_ERROR:
